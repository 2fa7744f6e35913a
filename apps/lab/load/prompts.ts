import type { Random } from "../stats/random.ts";

// Short, common words: most tokenizers make one token of each.
const WORDS = `
  able area army baby back ball band bank base bear beat bill bird blue boat body book born call camp card care case
  city club coat cold cook copy cost dark data date deal deep desk door draw drop duty east easy edge face fact fall
  farm fast feel file film find fine fire firm fish five flat flow food foot form four free fuel full game gate gift
  girl give goal gold good grow hair half hall hand hard head hear heat help high hill hold hole home hope hour idea
  iron item join jump keep kind king know lady lake land last late lead left life lift line link list live load lock
  long look love main make mark meal meet mile milk mind moon move name near need news next nice note open page pain
  pair park part pass past path pick plan play pool port post pull push race rain rate read real rest rich ride ring
  rise risk road rock role roof room rule safe salt sand save seat send ship shop show side sign site size skin slow
  snow soft soil song sort star stay step stop talk tall task team tell term test text time tool tour town tree trip
  true turn type unit evidence vote wait walk wall warm wave wear week west wide wild wind wine wing wood word work year`
  .trim()
  .split(/\s+/);

/** Four words already give a billion different prompts. */
const LEAST_WORDS = 4;

/** How a server counts the tokens of these prompts. */
export interface Tokenization {
  tokensPerWord: number;
  /** What its chat template adds. */
  overheadTokens: number;
}

export const ONE_TOKEN_A_WORD: Tokenization = { tokensPerWord: 1, overheadTokens: 0 };

/** Random from the first word on, so that no two share a prefix that a cache could hold. */
export function randomWords(random: Random, count: number): string {
  let text = "";
  for (let at = 0; at < count; at++) text += `${at === 0 ? "" : " "}${WORDS[Math.floor(random() * WORDS.length)]}`;
  return text;
}

export function promptOf(random: Random, tokens: number, { tokensPerWord, overheadTokens }: Tokenization): string {
  return randomWords(random, Math.max(LEAST_WORDS, Math.round((tokens - overheadTokens) / tokensPerWord)));
}

/** The same prefix with a new ending, as a second question about one document would be. */
export function withEnding(random: Random, prefix: string): string {
  return `${prefix} ${randomWords(random, LEAST_WORDS)}`;
}
