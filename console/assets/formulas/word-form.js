import { fill, h } from "../dom.js";
import { field } from "../ui/controls.js";
import { isRemark } from "./word-lines.js";

const NUMBER = "[+\\-]?(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][+\\-]?\\d+)?";
const ENDS_IN_NUMBER = new RegExp(`^(.*\\S)\\s+(${NUMBER})$`);

/**
 * Adds to a word list. Both callbacks return what to tell the user.
 * @param {(phrase: string, weight: string) => string} add
 * @param {(text: string) => string} paste Takes lines as a file has them.
 */
export function wordForm(add, paste) {
  const plain = { autocomplete: "off", autocapitalize: "off" };
  const phrase = h("input", plain, {
    required: true,
    pattern: ".*\\S.*",
    placeholder: "Or paste a list",
  });
  const weight = h("input", plain, {
    pattern: ` *${NUMBER} *`,
    placeholder: "1",
    title: "A number, such as 2 or -1.5",
  });
  const remark = h("div.said", { role: "status" });

  /** @param {string} said */
  function finish(said) {
    [phrase.value, weight.value] = ["", ""];
    fill(remark, said);
    phrase.focus();
  }

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    const whole = phrase.value.trim();
    const isPlain = weight.value.trim() || isRemark(whole);
    const [, words = "", number] = (!isPlain && ENDS_IN_NUMBER.exec(whole)) || [];
    if (!number) return finish(add(whole, weight.value));
    /** @type {(label: string, phrase: string, weight: string) => Child} */
    const choice = (label, phrase, weight) =>
      h("button.link", { type: "button", onclick: () => finish(add(phrase, weight)) }, label);
    fill(
      remark,
      h("strong.warn", `Is ${number} the weight?`),
      choice("Yes", words, number),
      choice("No, it is part of the phrase", whole, "1"),
    );
  }

  phrase.addEventListener("input", () => fill(remark));
  phrase.addEventListener("paste", (event) => {
    const text = event.clipboardData?.getData("text/plain").trim() ?? "";
    // A one-line field would join the lines into one phrase.
    if (!/[\t\r\n]/.test(text)) return;
    event.preventDefault();
    fill(remark, paste(text));
  });

  return h(
    "form.adding",
    { onsubmit: submit },
    h("div.fields", field("Phrase", phrase), field("Weight", weight), h("button", "Add")),
    remark,
  );
}
