import { printable } from "./printable.ts";
import { widthOf } from "./width.ts";

export interface WrapOptions {
  /** Starts the first line, and counts towards the width. Later lines are indented to match. */
  lead?: string;
  /**
   * Cuts a word that is wider than a line. A screen that clips its lines needs that. Printed output leaves it off, so
   * that a long path or address can still be copied in one piece.
   */
  cutLongWords?: boolean;
}

/** The widest character takes two columns, so a narrower line could hold nothing. */
const MIN_COLUMNS = 2;

function cutToFit(word: string, columns: number): string[] {
  const pieces: string[] = [];
  let piece = "";
  for (const character of word) {
    if (widthOf(piece + character) > columns) {
      pieces.push(piece);
      piece = "";
    }
    piece += character;
  }
  return [...pieces, piece];
}

/**
 * A paragraph as lines of at most `columns` terminal columns. The text is made printable, and each run of white space
 * becomes one space. An infinite width gives one line, which suits a pipe. There is always at least one line.
 */
export function wrapWords(text: string, columns: number, options: WrapOptions = {}): string[] {
  const { lead = "", cutLongWords = false } = options;
  const indent = " ".repeat(widthOf(lead));
  const room = Math.max(MIN_COLUMNS, columns - indent.length);
  const wholeWords = printable(text).split(" ").filter(Boolean);
  const words = cutLongWords ? wholeWords.flatMap((word) => cutToFit(word, room)) : wholeWords;

  const lines: string[] = [];
  let line = "";
  for (const word of words) {
    const longer = line === "" ? word : `${line} ${word}`;
    if (line !== "" && widthOf(longer) > room) {
      lines.push(line);
      line = word;
    } else {
      line = longer;
    }
  }
  lines.push(line);
  return lines.map((one, index) => (index === 0 ? lead : indent) + one);
}
