// Where a card's ports are. Links are drawn from these figures, also to cards that are out of view.
import { type NodeHandle, Position } from '@xyflow/react'
import type { Port, Step } from '../../../protocol.generated.ts'
import { portsOf } from '../draft/graph.ts'
import { CARD } from '../draft/layout.ts'

const DOT = { width: 12, height: 12 }
const PILL = { width: 64, height: 18 }

export interface PortBox extends NodeHandle {
  id: Port
  labelled: boolean
}

const around = (x: number, y: number, size: typeof DOT) => ({ x: x - size.width / 2, y: y - size.height / 2, ...size })

export const INLET: NodeHandle = {
  type: 'target',
  position: Position.Top,
  ...around(CARD.width / 2, 0, { width: 2, height: 2 }),
}

export function outletsOf(step: Step): PortBox[] {
  const ports = portsOf(step)
  const below = ports.filter((port) => port !== 'error').length
  return ports.map((id, index) => {
    const labelled = below > 1 && id !== 'error'
    const box =
      id === 'error'
        ? { position: Position.Right, ...around(CARD.width, CARD.height / 2, DOT) }
        : {
            position: Position.Bottom,
            ...around((CARD.width * (index + 0.5)) / below, CARD.height + (labelled ? 2 : 0), labelled ? PILL : DOT),
          }
    return { id, type: 'source', labelled, ...box }
  })
}
