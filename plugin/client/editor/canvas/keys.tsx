// The canvas's keys. They are heard on the canvas itself, so none acts while the focus is elsewhere.
import { ReactFlowProvider } from '@xyflow/react'
import type { KeyboardEvent, ReactNode } from 'react'
import { attempt, Dialog, type Point } from '../../shared/index.ts'
import { connect, shift } from '../draft/edits.ts'
import { startOf } from '../draft/graph.ts'
import { GRID, neighbour, placesOf } from '../draft/layout.ts'
import { t } from '../words.ts'
import { type EditorScope, useEditor, useView } from '../workbench.ts'
import { type Commands, MOD, useCommands } from './commands.ts'

const ARROWS: Record<string, Point | undefined> = {
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
}

const SYNONYMS: Record<string, string | undefined> = { Backspace: 'Delete', '=': '+', [`${MOD}+Y`]: `${MOD}+Shift+Z` }

function nameOf({ key, ctrlKey, metaKey, shiftKey }: KeyboardEvent): string {
  const letter = /^[a-z]$/i.test(key)
  const name = [(ctrlKey || metaKey) && MOD, shiftKey && letter && 'Shift', letter ? key.toUpperCase() : key]
    .filter(Boolean)
    .join('+')
  return SYNONYMS[name] ?? name
}

function arrow(event: KeyboardEvent, direction: Point, { bench, locked }: EditorScope, commands: Commands): void {
  const selected = commands.selection()
  if (event.shiftKey) {
    const by = { x: direction.x * 2 * GRID, y: direction.y * 2 * GRID }
    commands.camera.hold()
    if (!locked && selected.length) bench.edit((flow) => shift(flow, selected, by), 'at')
    return
  }
  const places = placesOf(bench.flow)
  const from = places.get(selected.at(-1) ?? '')
  const step = from ? neighbour(places, from, direction) : startOf(bench.flow)[0]
  if (step === undefined) return
  bench.select(event.ctrlKey || event.metaKey ? [...selected.filter((id) => id !== step), step] : [step])
  bench.show({ reveal: { step } })
}

function actionFor(event: KeyboardEvent, scope: EditorScope, commands: Commands): (() => unknown) | undefined {
  const { bench } = scope
  const { linking, inspector } = bench.view.getState()
  const name = nameOf(event)
  const direction = ARROWS[event.key]
  const to = commands.selection().at(-1)
  if (direction) return () => arrow(event, direction, scope, commands)
  if (name === '?') return () => bench.show({ help: true })
  if (name === 'Escape') {
    if (linking) return () => bench.show({ linking: undefined })
    if (inspector) return () => bench.show({ inspector: undefined })
    if (to !== undefined) return () => bench.select([])
    return bench.level.outer && (() => bench.leave())
  }
  if (name === 'Enter' && linking && to !== undefined) {
    return () => {
      if (to !== linking.from) commands.edit((flow) => connect(flow, { ...linking, to }))
      bench.show({ linking: undefined })
    }
  }
  const all = commands.all()
  const command = Object.values(all).find(({ keys }) => keys === name)
  // The browser's own paste event needs no permission.
  if (!command || command === all.paste) return undefined
  return () => command.disabled || command.run()
}

export function onCanvasKey(event: KeyboardEvent, scope: EditorScope, commands: Commands): void {
  const typing = event.target instanceof Element && event.target.closest('input, textarea, select')
  const pressing = event.target !== event.currentTarget && event.key === 'Enter'
  if (typing || pressing || event.altKey || !actionFor(event, scope, commands)) return
  event.preventDefault()
  event.stopPropagation()
  const { draft, view } = scope.bench
  const waited = draft.state.waiting
  // What a key does depends on the edits before it, so that is decided when its turn has come.
  const press = () => {
    const { palette, inspector } = view.getState()
    const isMeantAsText = waited && (palette || inspector?.focus)
    return isMeantAsText ? undefined : actionFor(event, scope, commands)?.()
  }
  void attempt(draft.inTurn(press))
}

function KeyList(): ReactNode {
  const rows = [
    { label: t('keyArrows'), keys: '↑ ↓ ← →' },
    { label: t('keyExtend'), keys: `${MOD}+↑ ↓ ← →` },
    { label: t('keyMove'), keys: 'Shift+↑ ↓ ← →' },
    { label: t('keyMarquee'), keys: `Shift+${t('drag')}` },
    ...Object.values(useCommands().all()),
    { label: t('keyDone'), keys: `${MOD}+Enter` },
  ]
  return (
    <div className="tw-keys">
      {rows.map(({ label, keys }) => (
        <div key={keys} className="tw-row">
          <span className="tw-grow">{label}</span>
          <kbd>{keys}</kbd>
        </div>
      ))}
    </div>
  )
}

export function KeysDialog(): ReactNode {
  const { bench } = useEditor()
  if (!useView((state) => state.help)) return null
  return (
    <Dialog title={t('keys')} onClose={() => bench.show({ help: false })}>
      <ReactFlowProvider>
        <KeyList />
      </ReactFlowProvider>
    </Dialog>
  )
}
