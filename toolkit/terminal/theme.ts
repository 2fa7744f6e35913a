import type { ThemeName } from "./settings.ts";
import { BOLD, FAINT, INK_MASK, INVERSE, MUTED, type Style } from "./style.ts";

export type Background = "dark" | "light" | "unknown";
export type ColorDepth = "none" | "16" | "256" | "true";
export type Rgb = readonly [number, number, number];

export interface Look {
  theme: ThemeName;
  depth: ColorDepth;
  background: Background;
  unicode: boolean;
}

interface Theme {
  /** Accent, good, warning and bad, then the hues. */
  colors: string;
  /** The same inks as SGR codes of the terminal's own 16 colours. */
  basic: readonly number[];
  /** The least contrast ratio against a background that is known. */
  contrast: number;
}

const BASIC = [36, 32, 33, 31, 32, 35, 33, 36, 34, 31, 96, 95, 92, 94];

const THEMES: Record<ThemeName, Theme> = {
  default: {
    colors: "4cb8ff 4fd67a ffb830 ff5c5c 4fd67a b98aff ffa23e 35cfe0 5b9bff ff6b81 d9cf3c f47be0 8fb8a8 c4926a",
    basic: BASIC,
    contrast: 4.5,
  },
  soft: {
    colors: "88b4d0 a3be8c e0c080 d57780 a3be8c b49ad0 dba27e 88c0c8 81a1d1 d58a94 c9c58a d3a0c8 8fb0a4 b39c88",
    basic: BASIC,
    contrast: 4,
  },
  "high-contrast": {
    colors: "00d0ff 00ff50 ffd000 ff4040 00ff50 c080ff ff9000 00ffff 4090ff ff4060 ffff00 ff50ff c0ffd8 e0b080",
    basic: BASIC,
    contrast: 7,
  },
  // Okabe and Ito's palette first: no meaning rests on red against green.
  colorblind: {
    colors: "56b4e9 56b4e9 f0e442 e66100 56b4e9 e69f00 cc79a7 009e73 0072b2 d55e00 f0e442 785ef0 bbbbbb 997700",
    basic: [36, 36, 33, 35, 36, 33, 35, 34, 94, 91, 93, 95, 96, 90],
    contrast: 4.5,
  },
};

/** Relative luminance, as WCAG defines it. */
export function luminance(color: Rgb): number {
  const [red = 0, green = 0, blue = 0] = color.map((part) =>
    part <= 10 ? part / 255 / 12.92 : ((part / 255 + 0.055) / 1.055) ** 2.4,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

const DARK_LUMINANCE = 0.013;

function readableLuminance(background: Background, contrast: number): { least: number; most: number } {
  if (background === "dark") return { least: contrast * (DARK_LUMINANCE + 0.05) - 0.05, most: 1 };
  if (background === "light") return { least: 0, most: 1.05 / contrast - 0.05 };
  // These mid-tones can be read on either background.
  return { least: 0.16, most: 0.28 };
}

/** Lightens or darkens a colour until it can be read. */
function readable(color: Rgb, background: Background, contrast: number): Rgb {
  const { least, most } = readableLuminance(background, contrast);
  // Darkening alone turns a pastel muddy, so most of its white goes first.
  const white = background === "light" && Math.max(...color) - Math.min(...color) > 100 ? Math.min(...color) * 0.7 : 0;
  const mixed = (toward: number, share: number): Rgb => {
    const mix = (part: number): number => Math.round((part - white) * (1 - share) + toward * share);
    return [mix(color[0]), mix(color[1]), mix(color[2])];
  };
  let result = color;
  for (let share = 0; luminance(result) > most; share += 0.01) result = mixed(0, share);
  for (let share = 0; luminance(result) < least; share += 0.01) result = mixed(255, share);
  return result;
}

const BORDERS: Record<Background, Rgb> = { dark: [78, 84, 96], light: [178, 183, 192], unknown: [118, 122, 130] };

function colorOf(ink: number, { theme, background }: Look): Rgb {
  const { colors, contrast } = THEMES[theme];
  if (ink === FAINT && theme !== "high-contrast") return BORDERS[background];
  const hex = Number.parseInt(ink <= FAINT ? "9098a4" : (colors.split(" ")[ink - FAINT - 1] ?? ""), 16);
  return readable([hex >> 16, (hex >> 8) & 255, hex & 255], background, contrast);
}

/** The nearest of xterm's colour cube, or of its greys for a colour that is nearly grey. */
function paletteIndex([red, green, blue]: Rgb): number {
  if (Math.max(red, green, blue) - Math.min(red, green, blue) <= 20) {
    return 232 + Math.max(0, Math.min(23, Math.round((green - 8) / 10)));
  }
  const step = (part: number): number => (part < 48 ? 0 : part < 115 ? 1 : Math.floor((part - 35) / 40));
  return 16 + 36 * step(red) + 6 * step(green) + step(blue);
}

function inkCode(ink: number, look: Look): string {
  if (ink === 0 || look.depth === "none") return "";
  if (look.depth === "16") {
    if (ink === MUTED || ink === FAINT) return look.theme === "high-contrast" ? "" : ";2";
    return `;${THEMES[look.theme].basic[ink - FAINT - 1]}`;
  }
  const color = colorOf(ink, look);
  return look.depth === "256" ? `;38;5;${paletteIndex(color)}` : `;38;2;${color.join(";")}`;
}

/** Gives the escape sequence that selects a style, whatever came before it. */
export function createPalette(look: Look): (style: Style) => string {
  const known: string[] = [];
  return (style) => {
    const attributes = `${style & BOLD ? ";1" : ""}${style & INVERSE ? ";7" : ""}`;
    const sequence = known[style] ?? `\x1b[0${attributes}${inkCode(style & INK_MASK, look)}m`;
    known[style] = sequence;
    return sequence;
  };
}

function depthOf({ NO_COLOR, COLORTERM = "", TERM = "" }: NodeJS.ProcessEnv): ColorDepth {
  if (NO_COLOR || /^(dumb|vt\d+)/.test(TERM)) return "none";
  if (/truecolor|24bit/i.test(COLORTERM) || /direct|kitty|ghostty|alacritty|foot|wezterm/.test(TERM)) return "true";
  return TERM.includes("256") ? "256" : "16";
}

/** What the environment says of the terminal. Containers often set no locale at all, and are taken to be UTF-8. */
export function lookOf(theme: ThemeName, env: NodeJS.ProcessEnv): Look {
  const locale = env.LC_ALL || env.LC_CTYPE || env.LANG || "UTF-8";
  const paper = /;(\d+)$/.exec(env.COLORFGBG ?? "")?.[1];
  return {
    theme,
    depth: depthOf(env),
    background: paper === undefined ? "unknown" : paper === "7" || Number(paper) > 8 ? "light" : "dark",
    // The Linux console's fonts have no braille.
    unicode: /utf-?8/i.test(locale) && !/^(linux|vt\d+)/.test(env.TERM ?? ""),
  };
}
