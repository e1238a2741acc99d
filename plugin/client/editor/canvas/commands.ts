// Everything that can be done on the canvas, once, for the keys, the menus and the buttons.
import { useReactFlow } from '@xyflow/react'
import {
  ClipboardPaste,
  Copy,
  CopyPlus,
  Flag,
  ListTree,
  type LucideIcon,
  Maximize,
  Minus,
  PanelRight,
  Plus,
  Redo2,
  Scissors,
  Spline,
  SquareDashed,
  Trash2,
  Undo2,
  WandSparkles,
} from 'lucide-react'
import type { Flow } from '../../../protocol.generated.ts'
import {
  attempt,
  call,
  common,
  type Kind,
  type MenuItem,
  type Point,
  said,
  toast,
  toClipboard,
} from '../../shared/index.ts'
import { addStep, disconnect, excerpt, freeId, merge, place, removeSteps, type Slot, targets } from '../draft/edits.ts'
import { freeOutlet, linkId, linksOf, portsOf, stepIn, stepsOf } from '../draft/graph.ts'
import { COLUMN, layOut, placesOf, ROW } from '../draft/layout.ts'
import { holdsSteps, levelAt, wholeWith } from '../draft/levels.ts'
import { blankStep } from '../inspector/kinds/index.ts'
import { t } from '../words.ts'
import { useEditor } from '../workbench.ts'
import { useCamera } from './camera.ts'

export const MOD = /Mac|iP/.test(navigator.platform) ? '⌘' : 'Ctrl'

export interface Command extends MenuItem {
  icon: LucideIcon
  keys: string
  /** Does it now, for a caller that already has its turn. `onSelect` waits for one. */
  run(): unknown
}

/** The text that is on its way to the clipboard. A paste that comes first means this text, not the one before. */
let copying: Promise<string> | undefined

export type Commands = ReturnType<typeof useCommands>

export function useCommands() {
  const { bench, locked, focusCanvas } = useEditor()
  const { draft } = bench
  const camera = useCamera()
  const { zoomIn, zoomOut, flowToScreenPosition } = useReactFlow()
  const selection = () => bench.view.getState().selected.filter((id) => stepIn(bench.flow, id))
  const current = () => selection().at(-1)

  const edit = (change: (flow: Flow) => Flow) => {
    camera.hold()
    bench.edit(change)
  }

  /** Below the selected step, and linked to it if it has a free port. */
  function nextSlot(): Slot {
    const from = current() ?? ''
    const places = placesOf(bench.flow)
    const above = places.get(from)
    if (!above) return { at: places.size ? camera.middle() : { x: 0, y: 0 } }
    return { at: { x: above.x, y: above.y + ROW }, after: freeOutlet(bench.flow, from) }
  }

  function openPalette(screen?: Point, slot = nextSlot()): void {
    bench.show({ palette: { screen: screen ?? flowToScreenPosition(slot.at), slot }, linking: undefined })
  }

  function add(kind: Kind, slot: Slot): void {
    const id = freeId(bench.level, kind)
    const first = !Object.keys(stepsOf(bench.flow)).length
    edit((flow) => addStep(flow, id, blankStep(kind), slot))
    if (first) camera.fit()
    bench.inspect(id, true)
  }

  async function bringIn(other: Flow, near: Point): Promise<void> {
    let added: string[] = []
    const { path } = bench.level
    const mergeInto = async (whole: Flow) => {
      const level = levelAt(whole, path)
      const merged = await merge(level, other, near)
      added = merged.added
      camera.hold()
      return wholeWith(level, merged.flow)
    }
    await draft.editAsync(mergeInto, () => {
      bench.select(added)
      bench.show({ reveal: { step: added[0] ?? '' } })
    })
  }

  function pasteText(clipboard: string): Promise<void> {
    const latest = copying ?? clipboard
    return draft.inTurn(async () => {
      const { flow, problems } = await call('flow.check', { source: { text: await (copying ?? latest) } })
      if (flow && Object.keys(stepsOf(flow)).length) await bringIn(flow, camera.middle())
      else toast([t('notAFlow'), problems[0] && said(problems[0])].filter(Boolean).join('\n'), 'bad')
    })
  }

  async function copy(): Promise<void> {
    const printed = excerpt(bench.flow, selection()).then(({ text }) => text)
    copying = printed
    try {
      await toClipboard(printed)
    } finally {
      if (copying === printed) copying = undefined
    }
  }

  function remove(steps = selection()): void {
    const busy = steps.find((step) => bench.atWork.has(step))
    if (busy !== undefined) {
      toast(t('notDeleted', { step: busy }), 'bad')
      return
    }
    const chosen = new Set(bench.view.getState().selectedLinks)
    const links = linksOf(bench.flow).filter((link) => chosen.has(linkId(link)))
    if (steps.length || links.length) edit((flow) => removeSteps(links.reduce(disconnect, flow), steps))
    bench.select([])
    focusCanvas()
  }

  async function cut(): Promise<void> {
    const steps = selection()
    await copy()
    remove(steps)
  }

  async function duplicate(): Promise<void> {
    const { x, y } = placesOf(bench.flow).get(selection()[0] ?? '') ?? camera.middle()
    const { flow } = await excerpt(bench.flow, selection())
    if (flow) await bringIn(flow, { x: x + COLUMN, y })
  }

  /** Again and again, it goes through the step's ports. */
  function link(): void {
    const { linking } = bench.view.getState()
    const from = linking?.from ?? current() ?? ''
    const step = stepIn(bench.flow, from)
    const ports = step ? portsOf(step) : []
    const port = linking
      ? ports[(ports.indexOf(linking.port) + 1) % ports.length]
      : (freeOutlet(bench.flow, from)?.port ?? ports[0])
    bench.show({ linking: port && { from, port } })
  }

  function tidy(): void {
    bench.edit((flow) => place(flow, layOut(flow)))
    bench.refit()
  }

  const moving = (move: () => unknown) => () => void Promise.resolve(move()).then(camera.hold)

  /** Made anew when asked for, as what can be done depends on the selection. */
  function all() {
    const none = current() === undefined
    const command = (label: string, icon: LucideIcon, keys: string, run: () => unknown, disabled = false): Command => ({
      label,
      icon,
      keys,
      run,
      onSelect: () => draft.inTurn(run),
      disabled,
    })
    // The browser may ask for permission first, and other edits need not wait for that.
    const paste = async () => pasteText(await navigator.clipboard.readText())
    return {
      add: command(t(none ? 'addStep' : 'addNext'), Plus, 'A', () => openPalette(), locked),
      open: command(t('edit'), PanelRight, 'Enter', () => bench.inspect(current() ?? '', true), none),
      enter: command(
        t('openSteps'),
        ListTree,
        'O',
        () => bench.open([...bench.level.path, current() ?? '']),
        !holdsSteps(stepIn(bench.flow, current() ?? '')),
      ),
      link: command(t('link'), Spline, 'C', link, locked || none),
      setStart: command(
        t('setStart'),
        Flag,
        'S',
        () => edit((flow) => ({ ...place(flow), start: targets(selection()) })),
        locked || none,
      ),
      duplicate: command(t('duplicate'), CopyPlus, `${MOD}+D`, duplicate, locked || none),
      copy: command(common('copy'), Copy, `${MOD}+C`, () => void attempt(copy()), none),
      cut: command(t('cut'), Scissors, `${MOD}+X`, cut, locked || none),
      paste: { ...command(t('paste'), ClipboardPaste, `${MOD}+V`, paste, locked), onSelect: paste },
      remove: { ...command(common('delete'), Trash2, 'Delete', () => remove(), locked), danger: true },
      selectAll: command(t('selectAll'), SquareDashed, `${MOD}+A`, () =>
        bench.select(Object.keys(stepsOf(bench.flow))),
      ),
      undo: command(t('undo'), Undo2, `${MOD}+Z`, () => draft.undo(), locked || !draft.state.past.length),
      redo: command(t('redo'), Redo2, `${MOD}+Shift+Z`, () => draft.redo(), locked || !draft.state.future.length),
      tidy: command(t('tidy'), WandSparkles, 'L', tidy, locked),
      fit: command(t('fit'), Maximize, 'F', moving(camera.fit)),
      zoomIn: command(t('zoomIn'), Plus, '+', moving(zoomIn)),
      zoomOut: command(t('zoomOut'), Minus, '-', moving(zoomOut)),
    }
  }

  return { all, add, edit, openPalette, pasteText, selection, camera }
}

/** A card's menu, which the inspector has too. */
export function stepMenu(commands: Commands, extra: MenuItem[] = []): MenuItem[] {
  const { enter, add, link, setStart, duplicate, copy, cut, remove } = commands.all()
  return [
    ...extra,
    ...[enter, add, link, setStart, duplicate, copy, cut, remove].filter((command) => !command.disabled),
  ]
}
