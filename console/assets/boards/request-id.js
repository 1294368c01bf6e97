/** Lets the server know a retry. Not `randomUUID`, which a page served over plain HTTP lacks. */
export function newRequestId() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
