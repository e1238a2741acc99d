// The run that the cards show.
import type { Flow, VisitView } from '../../protocol.generated.ts'
import type { LiveRun } from '../shared/index.ts'

export interface ShownRun extends LiveRun {
  /** The flow as the run has it, where the canvas may have been edited since. */
  flow?: Flow
}

export const isOpen = ({ state }: VisitView): boolean => state === 'running' || state === 'waiting'
