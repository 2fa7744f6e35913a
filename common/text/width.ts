import { eastAsianWidth } from "get-east-asian-width";

const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}]/u;

/** Terminal columns that one code point takes. */
export function columnsOf(codePoint: number): number {
  // Latin text and box drawing are most of what is measured, and all of it is one column wide.
  if (codePoint < 0x300 || (codePoint >= 0x2500 && codePoint <= 0x25fc)) return 1;
  return ZERO_WIDTH.test(String.fromCodePoint(codePoint)) ? 0 : eastAsianWidth(codePoint);
}

/** Terminal columns that a text takes. */
export function widthOf(text: string): number {
  let width = 0;
  for (const character of text) width += columnsOf(character.codePointAt(0) ?? 0);
  return width;
}
