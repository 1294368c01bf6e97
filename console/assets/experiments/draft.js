import { call } from "../api.js";
import { h } from "../dom.js";
import { Folder } from "../formulas/folder.js";
import { href } from "../router.js";
import { field, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";

const TRAFFIC = "traffic.toml";

/** @type {[string, string][]} */
const KINDS = [
  ["ab", "A/B: half of the readers get each strategy"],
  ["interleaving", "Interleaving: each reader gets both in one list"],
];

/** Adds an experiment to a draft of the traffic rules, and opens it to be saved like any edit. */
export async function draftExperiment() {
  const [folder, { defaultStrategy, experiments = [] }] = await Promise.all([
    new Folder().read(),
    call("ExperimentService/ListExperiments", {}),
  ]);
  const names = folder.strategies();
  const key = h("input", { required: true, autocomplete: "off", placeholder: "hot-vs-best" });
  const kind = select(KINDS, "ab");
  const control = select(names, defaultStrategy ?? "");
  const challenger = select(names, names.find((name) => name !== defaultStrategy) ?? "");
  const share = h("input", { type: "number", required: true, min: 0.1, max: 100, step: 0.1 });
  share.value = "5";

  function run() {
    if (experiments.some((one) => one.key === key.value)) {
      throw new Error(`${key.value} has been used. Choose another name.`);
    }
    const arms = [control, challenger].map(
      ({ value }) => `{ strategy = ${JSON.stringify(value)}, weight = 0.5 }`,
    );
    const lines = [
      (folder.text(TRAFFIC) ?? "").trimEnd(),
      "",
      "[[experiments]]",
      `key = ${JSON.stringify(key.value)}`,
      ...(kind.value === "ab" ? [] : [`kind = "${kind.value}"`]),
      `coverage = ${Math.round(share.valueAsNumber * 10) / 1000}`,
      `arms = [${arms.join(", ")}]`,
      "",
    ];
    folder.edit(TRAFFIC, lines.join(lines[0]?.includes("\r\n") ? "\r\n" : "\n"));
  }

  const drafted = await ask({
    title: "New experiment",
    body: [
      field("Name", key),
      field("Kind", kind),
      h("div.toolbar", field("Control", control), field("Challenger", challenger)),
      field("Readers to enrol, in percent", share),
      h("p.muted", "It starts when you save the draft."),
    ],
    action: "Draft it",
    run,
  });
  if (drafted) location.hash = href("formulas", { file: TRAFFIC });
}
