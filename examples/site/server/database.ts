// The site's own database. It is the record of who wrote and liked what.

import Sqlite from "libsql";

export type Database = Sqlite.Database;

export function openDatabase(path: string): Database {
  const database = new Sqlite(path);
  database.exec(`
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA foreign_keys = ON;

    CREATE TABLE IF NOT EXISTS users (id TEXT PRIMARY KEY, name TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS sessions (
      token TEXT PRIMARY KEY,
      user_id TEXT NOT NULL REFERENCES users
    );
    CREATE TABLE IF NOT EXISTS comments (
      id TEXT PRIMARY KEY,
      article_id TEXT NOT NULL,
      parent_id TEXT REFERENCES comments,
      author_id TEXT NOT NULL REFERENCES users,
      text TEXT NOT NULL,
      created_at INTEGER NOT NULL,
      deleted_at INTEGER
    );
    CREATE TABLE IF NOT EXISTS likes (
      comment_id TEXT NOT NULL REFERENCES comments,
      user_id TEXT NOT NULL REFERENCES users,
      PRIMARY KEY (comment_id, user_id)
    );

    CREATE TABLE IF NOT EXISTS outbox (seq INTEGER PRIMARY KEY AUTOINCREMENT, event TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS rejected_events (event TEXT NOT NULL, reason TEXT NOT NULL);
  `);
  return database;
}
