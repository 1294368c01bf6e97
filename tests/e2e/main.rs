//! Tests of the real binary, from the outside. Most run on both storage set-ups.
#![cfg(test)]

#[macro_use]
mod harness;

mod best;
mod boards;
mod cases;
mod citus;
mod clocks;
mod cluster;
mod commands;
mod compression;
mod console;
mod conversation;
mod costs;
mod counts;
mod durability;
mod edit_time;
mod edits;
mod experiments;
mod export;
mod factors;
mod failovers;
mod faults;
mod forged_tokens;
mod histories;
mod import;
mod indexes;
mod jobs;
#[cfg(feature = "kafka")]
mod kafka;
mod learning;
mod look_up;
mod lost_revisions;
mod migrate;
mod model;
mod models;
mod moderation;
mod observability;
mod outages;
mod paging;
mod personal;
mod policy;
mod policy_tools;
mod pooler;
mod protocols;
mod publish;
mod real_data;
mod replies;
mod second_site;
mod secured_stores;
mod security;
mod several_sites;
mod standing;
mod text;
mod upgrade;
