// Which runs wait for a person. The entry script uses this, so it imports no view.
import type { ListRuns, Run } from '../../protocol.generated.ts'

export const needsPerson = (run: Run): boolean => run.checkpoints.length + run.questions.length > 0

/** The runs among which those are. Queued ones are left out, as a batch can have thousands. */
export const NEEDING_PERSON: ListRuns = { states: ['running', 'waiting', 'paused'] }
