// What the browser may send.

import { z } from "zod";

/** Half of a surrogate pair has no UTF-8 form, and SQL can't be relied on to hold a NUL. */
function words(longest: number) {
  return z
    .string()
    .overwrite((text) => text.toWellFormed().replaceAll("\0", "").trim())
    .min(1, "Write something first.")
    .max(longest, `That is longer than ${longest} characters.`);
}

const text = words(4000);

export const signIn = z.object({ name: words(40) });
export const post = z.object({ text, parentId: z.string().optional() });
export const edit = z.object({ text });
export const like = z.object({ liked: z.boolean() });

export const page = z.object({
  sort: z.enum(["", "top", "newest", "oldest"]).default(""),
  parent: z.string().default(""),
  token: z.string().default(""),
  focus: z.string().default(""),
});

export const sighting = z.object({
  id: z.string().regex(/^[\w-]{16,64}$/),
  servingId: z.string().regex(/^[\w-]{0,4096}$/),
  commentIds: z.array(z.string()).max(100),
});
