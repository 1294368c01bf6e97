// What the site's server tells the browser. Upthread's own answers never reach it.

export interface User {
  id: string;
  name: string;
}

export interface Comment {
  id: string;
  /** Null for a placeholder, which stands in for a hidden comment that has replies. */
  author: string | null;
  isMine: boolean;
  text: string;
  createdAt: number;
  editedAt: number | null;
  likes: number;
  liked: boolean;
  pinned: boolean;
  pending: boolean;
  replies: Comment[];
  /** Empty if there are no more replies. */
  moreReplies: string;
}

export interface Page {
  comments: Comment[];
  /** Empty at the end of the list. */
  more: string;
  servingId: string;
}

export interface Written {
  /** False if the change is saved, and still waits in the outbox. */
  delivered: boolean;
  /** Null if it is not delivered, or if the comment is no longer listed. */
  comment: Comment | null;
}
