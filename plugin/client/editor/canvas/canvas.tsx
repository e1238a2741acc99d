import {
  Background,
  type OnConnectEnd,
  type OnEdgesChange,
  type OnNodesChange,
  ReactFlow,
  SelectionMode,
  useConnection,
  useReactFlow,
  useViewportStore,
} from '@xyflow/react'
import { type ReactNode, useCallback, useEffect, useRef, useState } from 'react'
import type { Flow, Port } from '../../../protocol.generated.ts'
import { attempt, classes, type FlowEditorProps, type Point } from '../../shared/index.ts'
import { connect, place } from '../draft/edits.ts'
import type { Outlet } from '../draft/graph.ts'
import { CARD, GRID, type Places } from '../draft/layout.ts'
import { isOpen, type ShownRun } from '../shown-run.ts'
import { t } from '../words.ts'
import { useEditor, useView } from '../workbench.ts'
import { MIN_ZOOM, useAutoCamera } from './camera.ts'
import { Card } from './card.tsx'
import { useCommands } from './commands.ts'
import { type CardNode, type LinkEdge, useElements } from './elements.ts'
import { onCanvasKey } from './keys.tsx'
import { LinkLine } from './link.tsx'
import { Overlays, Overview } from './overlays.tsx'

const SETTINGS = {
  nodeTypes: { card: Card },
  edgeTypes: { link: LinkLine },
  snapToGrid: true,
  snapGrid: [GRID, GRID] as [number, number],
  minZoom: MIN_ZOOM,
  maxZoom: 1.6,
  panOnScroll: true,
  zoomOnDoubleClick: false,
  onlyRenderVisibleElements: true,
  selectionMode: SelectionMode.Partial,
  selectNodesOnDrag: false,
  nodeDragThreshold: 3,
  connectionDragThreshold: 4,
  multiSelectionKeyCode: ['Meta', 'Control', 'Shift'],
  // xyflow hears these keys on the whole page, and a click links to a whole card here.
  deleteKeyCode: null,
  panActivationKeyCode: null,
  disableKeyboardA11y: true,
  nodesFocusable: false,
  edgesFocusable: false,
  connectOnClick: false,
  attributionPosition: 'top-right' as const,
}

/** Below this no text can be read, so none is drawn. */
const FAR_ZOOM = 0.3

const NOT_DRAGGED: Places = new Map()

type Pointed = { clientX: number; clientY: number }

const pointOf = ({ clientX, clientY }: Pointed): Point => ({ x: clientX, y: clientY })

function toggled(ids: string[], changes: { id: string; selected: boolean }[]): string[] {
  const result = new Set(ids)
  for (const { id, selected } of changes) selected ? result.add(id) : result.delete(id)
  return [...result]
}

/** A handler whose identity never changes, so that handing it to xyflow draws no card again. */
function useHandler<Args extends unknown[]>(handler: (...args: Args) => void): (...args: Args) => void {
  const latest = useRef(handler)
  latest.current = handler
  return useCallback((...args) => latest.current(...args), [])
}

interface CanvasProps extends Pick<FlowEditorProps, 'empty' | 'stepActions'> {
  flow: Flow
  live: ShownRun
}

export function Canvas({ flow, live, ...overlays }: CanvasProps): ReactNode {
  const scope = useEditor()
  const { bench, locked, focusCanvas } = scope
  const commands = useCommands()
  const { screenToFlowPosition } = useReactFlow()
  const [dragged, setDragged] = useState(NOT_DRAGGED)
  const { nodes, edges } = useElements(flow, live, dragged)
  const linking = useView((state) => (locked ? undefined : state.linking))
  const minimap = useView((state) => state.minimap)
  const connecting = useConnection(({ inProgress }) => inProgress)
  const far = useViewportStore(({ transform }) => transform[2] < FAR_ZOOM)
  const onPanned = useAutoCamera(commands.camera, live)
  const root = useRef<HTMLDivElement>(null)

  useEffect(() => {
    // Inside an `each`, the items that have not started still take an edit.
    bench.atWork = new Set(bench.level.outer ? [] : live.visits.filter(isOpen).map(({ step }) => step))
  }, [bench, live.visits])

  const onPaste = useHandler((event: ClipboardEvent) => {
    if (locked || document.activeElement !== root.current) return
    event.preventDefault()
    event.stopPropagation()
    void attempt(commands.pasteText(event.clipboardData?.getData('text/plain') ?? ''))
  })
  // Browsers send a paste to where the text cursor last was, which the canvas never is.
  useEffect(() => {
    addEventListener('paste', onPaste, true)
    return () => removeEventListener('paste', onPaste, true)
  }, [onPaste])

  const onNodesChange: OnNodesChange<CardNode> = useHandler((changes) => {
    const selects = changes.getByType('select')
    if (selects.length) bench.select(toggled(bench.view.getState().selected, selects))
    const moves = changes.getByType('position')
    if (!moves.length) return
    const moved: Places = new Map(moves.flatMap(({ id, position }) => (position ? [[id, position]] : [])))
    const dragging = moves.some((move) => move.dragging)
    setDragged(dragging ? moved : NOT_DRAGGED)
    if (!dragging && !locked) commands.edit((before) => place(before, moved))
  })

  const onEdgesChange: OnEdgesChange<LinkEdge> = useHandler((changes) =>
    bench.show({ selectedLinks: toggled(bench.view.getState().selectedLinks, changes.getByType('select')) }),
  )

  /** A link ends on a card, or on empty canvas, where it asks for a new step. */
  const finishLink = (after: Outlet | undefined, to: string | undefined, screen: Point) => {
    bench.show({ linking: undefined })
    const { x, y } = screenToFlowPosition(screen)
    if (to === undefined) commands.openPalette(screen, { at: { x: x - CARD.width / 2, y }, after })
    else if (after && to !== after.from) commands.edit((before) => connect(before, { ...after, to }))
  }

  const onConnectEnd: OnConnectEnd = useHandler((event, { fromHandle, toHandle }) => {
    const pointed = 'changedTouches' in event ? event.changedTouches[0] : event
    const under = pointed && document.elementFromPoint(pointed.clientX, pointed.clientY)
    if (!fromHandle || !under || !root.current?.contains(under)) return
    const to = under.closest<HTMLElement>('[data-step]')?.dataset.step ?? toHandle?.nodeId
    finishLink({ from: fromHandle.nodeId, port: fromHandle.id as Port }, to, pointOf(pointed))
  })

  const onNodeClick = useHandler((event: React.MouseEvent, { id }: CardNode) => {
    if (linking) finishLink(linking, id, pointOf(event))
    else if (!(event.shiftKey || event.ctrlKey || event.metaKey)) bench.inspect(id)
  })

  const onPaneClick = useHandler((event: React.MouseEvent) => {
    if (linking || (event.detail === 2 && !locked)) finishLink(linking, undefined, pointOf(event))
    else bench.show({ inspector: undefined, reveal: undefined })
  })

  const onMenu = useHandler((event: React.MouseEvent | MouseEvent, target?: CardNode | CardNode[]) => {
    event.preventDefault()
    const step = [target].flat()[0]?.id
    if (step !== undefined && !commands.selection().includes(step)) bench.select([step])
    bench.show({ menu: { screen: pointOf(event), step } })
  })

  const onMoveEnd = useHandler((event: unknown) => event && onPanned())

  return (
    <div
      ref={root}
      className={classes(
        'tw-canvas',
        (linking || connecting) && 'tw-canvas-linking',
        far && 'tw-canvas-far',
        locked && 'tw-canvas-locked',
      )}
      role="application"
      aria-label={t('canvasLabel')}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the canvas is one stop, and has keys of its own
      tabIndex={0}
      onKeyDown={(event) => onCanvasKey(event, scope, commands)}
      onPointerDownCapture={({ target }) => target instanceof Element && target.closest('.react-flow') && focusCanvas()}
    >
      <div className="tw-canvas-stage">
        <ReactFlow<CardNode, LinkEdge>
          {...SETTINGS}
          nodes={nodes}
          edges={edges}
          defaultViewport={bench.viewport}
          nodesDraggable={!locked}
          nodesConnectable={!locked}
          onNodesChange={onNodesChange}
          onEdgesChange={onEdgesChange}
          onConnectEnd={onConnectEnd}
          onNodeClick={onNodeClick}
          onPaneClick={onPaneClick}
          onNodeContextMenu={onMenu}
          onSelectionContextMenu={onMenu}
          onPaneContextMenu={onMenu}
          onMoveEnd={onMoveEnd}
        >
          <Background gap={2 * GRID} size={1.2} />
        </ReactFlow>
        <Overlays commands={commands} blank={!nodes.length} onMenu={onMenu} {...overlays} />
      </div>
      {minimap && nodes.length > 0 && <Overview />}
    </div>
  )
}
