// The JSON form of the messages in proto/upthread/v1 that the console uses. An answer leaves out
// zeros, empty strings and empty lists, so a field is optional unless it is never empty.
declare namespace Api {
  type Empty = Record<string, never>;
  type Paged = { pageSize?: number; pageToken?: string };

  interface Calls {
    "AdminService/FindTopics": [{ query: string }, { topics?: Topic[]; partial?: boolean }];
    "AdminService/FindComments": [
      Paged & { filter: string; userId?: string },
      { comments?: FoundComment[]; nextPageToken?: string },
    ];
    "AdminService/GetHealth": [Empty, Health];
    "BoardAdminService/AdjustPoints": [Adjustment, { actionId: string }];
    "BoardAdminService/ListAudit": [Paged, { records?: AuditRecord[]; nextPageToken?: string }];
    "BoardAdminService/ListReviews": [Paged, { actions?: LedgerLine[]; nextPageToken?: string }];
    "BoardAdminService/RecomputePeriod": [
      { board: string; period: string; reason: string },
      { done?: boolean },
    ];
    "BoardAdminService/Review": [{ actionIds: string[]; decision: string; reason: string }, Empty];
    "BoardService/ListBoards": [Empty, Partial<Boards>];
    "BoardService/ListEntries": [
      Paged & { board: string; period: string; channel: string; aroundId?: string },
      Entries,
    ];
    "ExperimentService/ListExperiments": [Empty, Traffic];
    "ExperimentService/GetReport": [{ experiment: string; phase: number; metric: string }, Report];
    "LedgerService/GetLedger": [Paged & { userId: string; week: string }, Ledger];
    "PolicyService/GetPolicyStatus": [Empty, PolicyStatus];
    "PolicyService/GetPolicy": [{ revision?: number; includeWordLists?: boolean }, Policy];
    "PolicyService/CheckPolicy": [{ edits: File[] }, { faults?: Fault[] }];
    "PolicyService/PreviewStrategy": [
      { topicId: string; edits: File[]; strategy: string; baseline: string },
      Preview,
    ];
    "PolicyService/SavePolicy": [{ edits: File[]; etag: string; note: string }, Saved];
    "PolicyService/RollBackPolicy": [{ revision: number; etag: string; note: string }, Saved];
    "PolicyService/ListRevisions": [Paged, { revisions?: Revision[]; nextPageToken?: string }];
    "RerankService/BatchGetTopics": [{ topicIds: string[] }, { topics?: Topic[] }];
    "RerankService/ExplainComment": [List & { commentId: string }, Explanation];
    "RerankService/ListComments": [
      List & Paged & { parentId: string; includeText: boolean; fresh: boolean },
      CommentPage,
    ];
    "RescoreService/Publish": [{ events: Event[] }, { rejections?: { message: string }[] }];
  }

  type Status = "STATUS_VISIBLE" | "STATUS_PENDING" | "STATUS_DELETED";
  type Standing = "STANDING_ACTIVE" | "STANDING_BANNED" | "STANDING_ERASED";

  type Event =
    | { topicId: string; status: { commentId: string; status: Status } }
    | { topicId: string; pin: { commentId: string; pinned: boolean } }
    | { topicId: string; report: { commentId: string; withdrawn: true } }
    | { user: { userId: string; standing: Standing } };

  interface Topic {
    topicId: string;
    title?: string;
    channel?: string;
    commentCount?: number;
  }

  interface List {
    topicId: string;
    viewerId: string;
    strategy: string;
  }

  interface Comment {
    commentId: string;
    authorId?: string;
    createTime?: string;
    text?: string;
    likes?: number;
    dislikes?: number;
    pinned?: boolean;
    pending?: boolean;
    placeholder?: boolean;
  }

  interface RankedComment extends Comment {
    parentId?: string;
    score?: number;
    replyCount?: number;
    threadReplyCount?: number;
  }

  interface FoundComment extends Comment {
    topicId: string;
    topicTitle?: string;
    authorStanding?: Standing;
    status?: Status;
    reports?: number;
  }

  interface CommentPage {
    comments?: RankedComment[];
    nextPageToken?: string;
    totalSize?: number;
    strategy?: string;
    assignment?: { experiment: string; arm?: number; interleavedWith?: string };
    degraded?: string[];
    topicStatus?: Status;
  }

  interface Explanation {
    strategy: string;
    score?: number;
    rerankScore?: number;
    factors?: Record<string, number>;
    terms?: Record<string, number>;
    offlineRank?: number;
    finalRank?: number;
    topicStatus?: Status;
    pinned?: boolean;
    degraded?: string[];
  }

  interface Health {
    storeUp?: boolean;
    indexUp?: boolean;
    queues?: Queue[];
    policyRevision?: number;
    policyRejection?: string;
    version?: string;
  }

  interface Queue {
    name: string;
    queued?: number;
    running?: number;
    failing?: number;
    lagSeconds?: number;
  }

  interface PolicyStatus {
    revision?: number;
    strategies?: Record<string, string>;
    rejection?: string;
  }

  interface Policy {
    files?: File[];
    etag: string;
    revision?: number;
  }

  interface File {
    path: string;
    text?: string;
    deleted?: boolean;
  }

  interface Fault {
    path?: string;
    line?: number;
    message: string;
  }

  interface Preview {
    faults?: Fault[];
    entries?: PreviewEntry[];
    dropped?: PreviewEntry[];
    baseline?: string;
    totalSize?: number;
    moved?: number;
    meanShift?: number;
  }

  interface PreviewEntry extends Comment {
    score?: number;
    rank: number;
    baselineRank: number;
  }

  interface Saved {
    change?: { revision?: number; filesToCommit?: File[] };
  }

  interface Revision {
    revision: number;
    acceptTime?: string;
    author?: string;
    note?: string;
    differences?: { path: string; diff?: string }[];
  }

  interface Traffic {
    experiments?: Experiment[];
    defaultStrategy: string;
    channelStrategies?: Record<string, string>;
  }

  interface Experiment {
    key: string;
    running?: boolean;
    coverage?: number;
    channels?: string[];
    phases?: Phase[];
  }

  interface Phase {
    number: number;
    startTime?: string;
    endTime?: string;
    interleaved?: boolean;
    arms?: { strategy: string; strategyVersion?: string; weight?: number }[];
  }

  interface Report {
    arms?: Arm[];
    sampleRatioP?: number;
    phase: number;
    details?: Phase;
    verdict?: { kind?: string; winner?: number; summary?: string };
    preference?: Preference;
    history?: { time: string; arms?: Arm[]; preference?: Preference }[];
    metric: string;
  }

  interface Arm {
    strategy: string;
    users?: number;
    metrics?: Record<string, Metric>;
  }

  interface Metric {
    mean?: number;
    hasLift?: boolean;
    lift?: number;
    liftLow?: number;
    liftHigh?: number;
  }

  interface Preference {
    forControl?: number;
    forChallenger?: number;
    share?: number;
    shareLow?: number;
    shareHigh?: number;
  }

  interface Boards {
    boards: Board[];
    timeZone: string;
  }

  interface Board {
    name: string;
    description?: string;
    of: "topics" | "users";
    periods: string[];
  }

  interface Entries {
    entries?: BoardEntry[];
    nextPageToken?: string;
    totalSize?: number;
    period: string;
    closed?: boolean;
    degraded?: string[];
  }

  interface BoardEntry {
    memberId: string;
    title?: string;
    rank: number;
    score?: number;
  }

  interface Ledger {
    lines?: LedgerLine[];
    nextPageToken?: string;
    week: string;
    points?: number;
    weeks?: string[];
  }

  interface LedgerLine {
    actionId: string;
    time: string;
    action: string;
    topicId?: string;
    commentId?: string;
    sourceId?: string;
    userId?: string;
    otherId?: string;
    worth?: number;
    points?: number;
    reasons?: string[];
    explanation?: string;
    appeal?: string;
  }

  interface Adjustment {
    userId: string;
    points: number;
    reason: string;
    time: string | undefined;
    channel: string;
    requestId: string;
  }

  interface AuditRecord {
    time: string;
    author: string;
    change: string;
    reason?: string;
  }
}
