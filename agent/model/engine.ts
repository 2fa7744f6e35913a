import type { RoleSign } from "./schemas/words.ts";

export type * from "./schemas/engine.ts";
export { type KvTier, type Role, type RoleSign, STAGES, type Stage } from "./schemas/words.ts";

/** The first sign that names a role, else `unclear` if there is any sign. */
export function surest(...signs: (RoleSign | undefined)[]): RoleSign | undefined {
  return signs.find((sign) => sign && sign !== "unclear") ?? signs.find(Boolean);
}
