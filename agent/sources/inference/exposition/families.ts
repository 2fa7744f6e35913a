export type FamilyType = "counter" | "gauge" | "histogram" | "summary" | "untyped";

/** The family of a series, as the Prometheus text format would have it. */
export interface Family {
  name: string;
  type: FamilyType;
  /** The name on its `TYPE` and `HELP` lines, which in OpenMetrics lacks `_total` and `_info`. */
  declaredAs: string;
}

export const MAX_FAMILIES = 10_000;

/** What a body's `TYPE` lines have declared so far. */
export class Declarations {
  readonly #types = new Map<string, string>();

  declare(name: string, type: string): void {
    if (this.#types.size < MAX_FAMILIES && !this.#types.has(name)) this.#types.set(name, type.trim().toLowerCase());
  }

  familyOf(name: string): Family {
    const own = this.#types.get(name);
    if (own === "counter" || own === "gauge" || own === "summary") return { name, type: own, declaredAs: name };
    if (own === "stateset" || own === "info") return { name, type: "gauge", declaredAs: name };

    const cut = name.lastIndexOf("_");
    const base = name.slice(0, Math.max(cut, 0));
    const suffix = name.slice(cut + 1);
    const type = own === undefined ? this.#types.get(base) : undefined;
    const isTotal = suffix === "sum" || suffix === "count";
    if ((type === "histogram" && (isTotal || suffix === "bucket")) || (type === "summary" && isTotal)) {
      return { name: base, type, declaredAs: base };
    }
    if (type === "counter" && suffix === "total") return { name, type, declaredAs: base };
    if (type === "info" && suffix === "info") return { name, type: "gauge", declaredAs: base };
    return { name, type: "untyped", declaredAs: name };
  }
}
