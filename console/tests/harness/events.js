export const TOPIC = "t1";

/**
 * @param {string} commentId
 * @param {string} authorId
 * @param {string} text
 * @param {{ parentId?: string, pending?: boolean }} [more]
 */
export function comment(commentId, authorId, text, more) {
  return { topicId: TOPIC, comment: { commentId, authorId, text, ...more } };
}

/**
 * @param {string} commentId
 * @param {number} likes
 */
export function tally(commentId, likes) {
  return { topicId: TOPIC, tally: { commentId, likes } };
}

/**
 * @param {string} commentId
 * @param {string} userId
 */
export function report(commentId, userId) {
  return { topicId: TOPIC, report: { commentId, userId } };
}

/**
 * @param {string} topicId
 * @param {string} id
 */
export function view(topicId, id) {
  return { id, topicId, view: { sessionId: id, dwellSeconds: 30 } };
}

/** By likes the order is a, b, c, and by newness it is c, b, a. */
export const THREAD = [
  { topicId: TOPIC, topic: { title: "Night trains return" } },
  { ...comment("a", "ann", "The sleeper was full."), time: "2024-05-01T10:00:00Z" },
  { ...comment("b", "bob", "Tickets cost too much."), time: "2024-05-01T11:00:00Z" },
  { ...comment("c", "cy", "Bring back the dining car."), time: "2024-05-01T12:00:00Z" },
  tally("a", 30),
  tally("b", 20),
  tally("c", 10),
];
