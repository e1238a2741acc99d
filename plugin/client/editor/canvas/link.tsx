import { BaseEdge, type EdgeProps, getBezierPath, getSmoothStepPath, Position } from '@xyflow/react'
import { Plus, X } from 'lucide-react'
import { type MouseEvent, memo, type ReactNode } from 'react'
import { below, classes, IconButton, useLanguage } from '../../shared/index.ts'
import { disconnect } from '../draft/edits.ts'
import { CARD, GAP, placesOf, ROW } from '../draft/layout.ts'
import { t } from '../words.ts'
import { useEditor } from '../workbench.ts'
import type { LinkEdge } from './elements.ts'

const ARROW = 6
const CLEARANCE = GAP.x / 2

/** A link that goes down is a curve. One that goes back up runs around the side of the cards, or between them. */
function pathOf(props: EdgeProps<LinkEdge>, sourceLeft: number): [string, number, number, ...unknown[]] {
  const { sourceX, sourceY, sourcePosition, targetX, targetPosition } = props
  const ends = { sourceX, sourceY, sourcePosition, targetX, targetY: props.targetY - ARROW, targetPosition }
  if (ends.targetY > sourceY) return getBezierPath(ends)
  const targetLeft = targetX - CARD.width / 2
  const [left, right] = [Math.min(sourceLeft, targetLeft), Math.max(sourceLeft, targetLeft) + CARD.width]
  const gap = right - left - 2 * CARD.width
  const level = sourceY - ends.targetY < 2 * CARD.height
  const between = gap > (level ? 0 : CARD.width / 2)
  const around = sourceX > targetX + 1 ? right + CLEARANCE : left - CLEARANCE
  const centerX = between ? (left + right) / 2 : around
  const offset = sourcePosition === Position.Right ? CLEARANCE : 14
  return getSmoothStepPath({ ...ends, centerX, offset, borderRadius: 12 })
}

export const LinkLine = memo(function LinkLine(props: EdgeProps<LinkEdge>): ReactNode {
  useLanguage()
  const { bench, locked, focusCanvas } = useEditor()
  if (!props.data) return null
  const { link, taken, sourceLeft } = props.data
  const [path, middleX, middleY] = pathOf(props, sourceLeft)
  const down = props.targetY > props.sourceY
  const insert = (event: MouseEvent) => {
    event.stopPropagation()
    const source = placesOf(bench.flow).get(link.from) ?? { x: 0, y: 0 }
    const at = { x: down ? props.targetX - CARD.width / 2 : source.x, y: source.y + ROW }
    bench.show({ palette: { screen: below(event.currentTarget), slot: { at, after: link, before: link.to } } })
  }
  const remove = (event: MouseEvent) => {
    event.stopPropagation()
    bench.edit((flow) => disconnect(flow, link))
    focusCanvas()
  }
  return (
    <g className={classes('tw-wire', taken && 'tw-wire-taken', link.port === 'error' && 'tw-wire-error')}>
      <BaseEdge path={path} />
      <path className="tw-wire-arrow" d={`M${props.targetX} ${props.targetY}l-4 -${ARROW + 1}h8z`} />
      {!locked && (
        <foreignObject
          x={middleX - 11}
          y={middleY - 11}
          width={down ? 48 : 22}
          height={down ? 22 : 48}
          className="tw-wire-tools nopan"
        >
          <div>
            <IconButton small icon={Plus} label={t('insert')} tabIndex={-1} onClick={insert} />
            <IconButton small icon={X} label={t('unlink')} tabIndex={-1} onClick={remove} />
          </div>
        </foreignObject>
      )}
    </g>
  )
})
