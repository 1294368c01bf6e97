import { notice } from "../ui/notice.js";

/**
 * Says why a topic's comments are hidden, if they are.
 * @param {Api.StatusJson} [status]
 */
export function hiddenTopic(status) {
  if (status === "STATUS_DELETED") {
    return notice("warn", "This topic is deleted", "Restoring it brings its comments back.");
  }
  if (status === "STATUS_PENDING") {
    return notice("warn", "This topic is pending", "Only its author sees its comments.");
  }
  return false;
}
