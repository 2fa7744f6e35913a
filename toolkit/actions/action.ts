// The contract of everything that changes something. An action only describes a change; `execute` alone carries it out.

/** Names what a step changes, for the audit log. It never holds a secret. */
export type Subject = Readonly<Record<string, string | number>>;

/** One write. */
export interface Step {
  /** The line that a person reviews. */
  description: string;
  /** It includes what tells the subject from a later one of its name, such as a start time or a UID. */
  subject: Subject;
  /** The dry run. It changes nothing, and rejects with the reason when `apply` would fail or is not allowed. */
  check(): Promise<void>;
  /** Makes the change. It must reject, and touch nothing, when the subject is no longer the one that was reviewed. */
  apply(): Promise<void>;
}

export interface Plan {
  /** What a person answers with yes or no. */
  question: string;
  steps: readonly Step[];
  /** The action that takes this one back. Without it, the review says that the change cannot be undone. */
  undo?: Action;
}

export interface Action {
  /** The name in the audit log, such as `end-process`. */
  name: string;
  /** Looks at the present and says what would be changed. It changes nothing, and rejects with the reason to refuse. */
  plan(): Promise<Plan>;
}

/**
 * - `refused`: it could not be planned, checked or audited, and nothing was changed.
 * - `declined`: the person said no.
 * - `failed`: a step failed. The steps before it were applied, and those after it were not tried.
 */
export type Result = "applied" | "refused" | "declined" | "failed";

export interface Outcome {
  result: Result;
  /** Why it was refused or failed. */
  reason?: string;
  applied: readonly Step[];
  /** Why the outcome is missing from the audit log. What was applied must not be repeated because of that. */
  auditFailure?: string;
}

/** Each attempt ends with a record of its result. One that gets as far as writing has a `started` record before that. */
export interface AuditRecord {
  action: string;
  event: "started" | Result;
  reason?: string;
  planned: readonly Subject[];
  applied: readonly Subject[];
}

/** What an app supplies, because it differs between a screen and a headless command. */
export interface Operator {
  /** Shows the plan and asks. No must be the default. */
  confirm(plan: Plan): Promise<boolean>;
  /** Rejects when the record could not be kept. Without it, no log is kept. */
  audit?(record: AuditRecord): Promise<void>;
}
