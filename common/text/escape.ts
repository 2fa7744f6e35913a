import { printable } from "./printable.ts";

/** For element content and quoted attributes. */
export function escapeHtml(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** For running text and table cells. */
export function escapeMarkdown(text: string): string {
  return printable(text).replace(/[\\`*_[\]<>|~&$]/g, "\\$&");
}

/** A leading apostrophe keeps a spreadsheet from running the text as a formula. Plain numbers stay numbers. */
export function spreadsheetText(text: string): string {
  const line = printable(text);
  return /^[\s"]*[=+\-@]/.test(line) && !/^-\d+(\.\d+)?$/.test(line) ? `'${line}` : line;
}
