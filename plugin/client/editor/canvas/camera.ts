// What the canvas shows: the whole flow at first, and then whatever the user or the run is busy with.
import { useReactFlow, useReactFlowStoreApi, useViewportStore } from '@xyflow/react'
import { useEffect, useMemo, useRef } from 'react'
import type { LiveRun, Point } from '../../shared/index.ts'
import { startOf } from '../draft/graph.ts'
import { CARD, type Places, placesOf } from '../draft/layout.ts'
import { isOpen } from '../shown-run.ts'
import { useEditor, useView } from '../workbench.ts'

export const MIN_ZOOM = 0.05
/** Below this, the text on a card is too small to read. */
const READABLE_ZOOM = 0.92
/** Room for the tools that float over the canvas. */
const MARGIN = { x: 28, y: 60 }

const clamp = (value: number, low: number, high: number) => Math.max(low, Math.min(high, value))

function extent(places: Places, axis: 'x' | 'y'): { from: number; size: number } {
  const sorted = [...places.values()].map((point) => point[axis]).sort((a, b) => a - b)
  const from = sorted[0] ?? 0
  return { from, size: (sorted.at(-1) ?? 0) - from + (axis === 'x' ? CARD.width : CARD.height) }
}

export interface Camera {
  /** Uses spare room below and to the right to bring back cards that were pushed out above and to the left. */
  settle(): void
  fit(smallest?: number): void
  /** Stops fitting, so that the cards stay where the user sees them. */
  hold(): void
  /** The place of a card that would be in the middle of the view. */
  middle(): Point
  /** Pans no further than it takes to show the card; or, with `ahead`, far enough to show what follows it too. */
  reveal(step: string, ahead?: boolean): void
}

export function useCamera(): Camera {
  const { bench } = useEditor()
  const { setViewport, getViewport } = useReactFlow()
  const { viewportStore } = useReactFlowStoreApi()
  return useMemo(() => {
    const camera: Camera = {
      fit(smallest = MIN_ZOOM) {
        const { width, height } = viewportStore.getState()
        const places = placesOf(bench.flow)
        const start = places.get(startOf(bench.flow)[0] ?? '') ?? [...places.values()][0] ?? { x: 0, y: 0 }
        const [across, down] = [extent(places, 'x'), extent(places, 'y')]
        const room = { x: width - 2 * MARGIN.x, y: height - 2 * MARGIN.y }
        const zoom = clamp(Math.min(room.x / across.size, room.y / down.size), smallest, 1)
        // What is too large to fit is shown from its start.
        const centre = across.size * zoom > room.x + 1 ? start.x + CARD.width / 2 : across.from + across.size / 2
        const top = down.size * zoom > room.y + 1 ? start.y : down.from
        void setViewport({ zoom, x: Math.round(width / 2 - centre * zoom), y: Math.round(MARGIN.y + 8 - top * zoom) })
      },
      settle() {
        const { width, height } = viewportStore.getState()
        const viewport = getViewport()
        const settled = (axis: 'x' | 'y', room: number) => {
          const { from, size } = extent(placesOf(bench.flow), axis)
          const start = viewport[axis] + from * viewport.zoom
          const spare = room - MARGIN[axis] - (start + size * viewport.zoom)
          return viewport[axis] + Math.max(0, Math.min(MARGIN[axis] + 8 - start, spare))
        }
        void setViewport({ ...viewport, x: settled('x', width), y: settled('y', height) })
      },
      hold() {
        bench.viewport = getViewport()
      },
      middle() {
        const { width, height } = viewportStore.getState()
        const { x, y, zoom } = getViewport()
        return { x: (width / 2 - x) / zoom - CARD.width / 2, y: (height / 2 - y) / zoom - CARD.height / 2 }
      },
      reveal(step, ahead) {
        const { width, height } = viewportStore.getState()
        const { x, y, zoom } = getViewport()
        const at = placesOf(bench.flow).get(step)
        if (!at || !width) return
        const within = (offset: number, from: number, size: number, room: number, margin: number) =>
          clamp(offset, margin - from * zoom, room - margin - (from + size) * zoom)
        const near = { x: within(x, at.x, CARD.width, width, 16), y: within(y, at.y, CARD.height, height, 48) }
        if (near.x === x && near.y === y) return
        void setViewport({
          zoom,
          x: near.x,
          y: ahead && near.y < y ? Math.min(near.y, height / 4 - at.y * zoom) : near.y,
        })
      },
    }
    return camera
  }, [bench, setViewport, getViewport, viewportStore])
}

/** Moves the camera by itself. Answers a function to call when the user pans, which stops it following the run. */
export function useAutoCamera(camera: Camera, { run, visits }: LiveRun): () => void {
  const { bench } = useEditor()
  const ready = useReactFlow().viewportInitialized
  const size = useViewportStore(({ width, height }) => (width && height ? `${width} ${height}` : ''))
  const reveal = useView((state) => state.reveal)
  const inspecting = useView((state) => !!state.inspector)
  const fitted = useRef(false)
  const leftRun = useRef<string>()
  const busy = visits.findLast(isOpen)?.step
  const flow = bench.flow

  // biome-ignore lint/correctness/useExhaustiveDependencies: a flow that was loaded, and a new run, are fitted too
  useEffect(() => {
    if (ready && size && !bench.viewport && !(fitted.current && reveal)) {
      camera.fit(READABLE_ZOOM)
      fitted.current = true
    }
  }, [camera, bench, ready, size, flow, run?.id])
  useEffect(() => {
    // Not under a pointer that is dragging.
    if (ready && size && !document.querySelector('.tw-canvas:active')) camera.settle()
  }, [camera, ready, size])
  useEffect(() => {
    if (ready && size && reveal) camera.reveal(reveal.step)
  }, [camera, ready, size, reveal])
  useEffect(() => {
    if (ready && size && busy !== undefined && !inspecting && leftRun.current !== run?.id) camera.reveal(busy, true)
  }, [camera, ready, size, busy, inspecting, run?.id])

  return () => {
    leftRun.current = run?.id
    camera.hold()
    if (reveal) bench.show({ reveal: undefined })
  }
}
