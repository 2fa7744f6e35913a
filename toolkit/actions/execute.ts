import { messageOf } from "../../common/errors.ts";
import type { Action, AuditRecord, Operator, Outcome, Plan, Step } from "./action.ts";

async function checkAll({ steps }: Plan): Promise<void> {
  for (const step of steps) await step.check();
}

async function applyAll({ steps }: Plan): Promise<Outcome> {
  const applied: Step[] = [];
  try {
    for (const step of steps) {
      await step.apply();
      applied.push(step);
    }
    return { result: "applied", applied };
  } catch (error) {
    return { result: "failed", reason: messageOf(error), applied };
  }
}

/**
 * The one way in which accelens changes anything: plan, dry run, review and confirmation, audit, apply, and audit again.
 * It never rejects; the outcome says what happened.
 */
export async function execute(action: Action, operator: Operator): Promise<Outcome> {
  let plan: Plan | undefined;

  async function audit(event: AuditRecord["event"], outcome?: Outcome): Promise<void> {
    await operator.audit?.({
      action: action.name,
      event,
      reason: outcome?.reason,
      planned: plan?.steps.map(({ subject }) => subject) ?? [],
      applied: outcome?.applied.map(({ subject }) => subject) ?? [],
    });
  }

  async function attempt(): Promise<Outcome> {
    try {
      plan = await action.plan();
      await checkAll(plan);
      if (!(await operator.confirm(plan))) return { result: "declined", applied: [] };
      // A person may have taken minutes to answer. Checking again keeps a plan that has gone stale from being half applied.
      await checkAll(plan);
      await audit("started");
    } catch (error) {
      return { result: "refused", reason: messageOf(error), applied: [] };
    }
    return applyAll(plan);
  }

  const outcome = await attempt();
  try {
    await audit(outcome.result, outcome);
    return outcome;
  } catch (error) {
    return { ...outcome, auditFailure: messageOf(error) };
  }
}
