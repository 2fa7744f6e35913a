// C0 and C1 controls start escape sequences; the others reorder or break the text around them.
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what this removes
const UNPRINTABLE = /[\u0000-\u001f\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** Outside text as one harmless line: white space controls become a space, and other controls `?`. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (control) => ("\t\n\r".includes(control) ? " " : "?"));
}
