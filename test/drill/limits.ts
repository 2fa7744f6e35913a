/** The contract: at the drill's intervals of 1 s, a reading is current for 5 s. */
export const CURRENT_MS = 5000;
/** After a very large reply the kubelet is asked every 10 s, and its answer is current for three times that. */
export const ALLOCATION_CURRENT_MS = 30_000;

export interface Limits {
  /** Added to every age: a snapshot is served until the next one, a second later. */
  slackMs: number;
  /** For how long scrapes may time out, and a healthy part may be missing. */
  patienceMs: number;
  /** From the end of a part's last fault until it has to report. */
  recoveryMs: number;
  /** From a signal until every process has to be gone. */
  exitMs: number;
}

export const STRICT: Limits = { slackMs: 2000, patienceMs: 0, recoveryMs: 60_000, exitMs: 3000 };

/** For a machine that is busy with other work, where any process can be held up for seconds. */
export const LENIENT: Limits = { slackMs: 8000, patienceMs: 30_000, recoveryMs: 90_000, exitMs: 30_000 };
