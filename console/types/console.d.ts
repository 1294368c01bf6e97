/** What a page's module exports. */
interface Page {
  /** The page is at `#/path`. */
  path: string;
  title: string;
  render(visit: Visit): Child;
}

/** One stay on a page. */
interface Visit {
  params: URLSearchParams;
  /** Aborted when the user leaves. */
  signal: AbortSignal;
  /** Puts choices in the address without drawing the page again. An empty value is left out. */
  remember(choices: Record<string, string | undefined>): void;
}

/** One page of a list, with the token of the next. */
interface Batch<T> {
  items: T[];
  token?: string;
}

type Child = Node | string | false | null | undefined | Child[];

/** A function listens for the event that its key names, such as `onclick`. */
type Attributes = Record<
  string,
  string | number | boolean | undefined | ((event: Event) => unknown)
>;

/** The element that `"tag.class.class"` makes. */
type ElementOf<Spec extends string> = Spec extends `${infer Tag}.${string}`
  ? ElementOf<Tag>
  : Spec extends keyof HTMLElementTagNameMap
    ? HTMLElementTagNameMap[Spec]
    : never;
