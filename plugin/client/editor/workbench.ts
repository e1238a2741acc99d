// One flow's draft together with how it is being looked at. It outlives the editor, which DSH unmounts freely.

import type { Viewport } from '@xyflow/react'
import { createContext, useContext, useMemo } from 'react'
import { createStore, useStore } from 'zustand'
import type { Flow, Problem, Rename } from '../../protocol.generated.ts'
import type { FlowSource, Point } from '../shared/index.ts'
import { call, said, toast, toFault } from '../shared/index.ts'
import { Draft, type DraftState } from './draft/draft.ts'
import type { Slot } from './draft/edits.ts'
import { type Outlet, stepIn } from './draft/graph.ts'
import { type Level, levelAt, type Place, placeOfProblem, problemsAt, wholeWith, withinOf } from './draft/levels.ts'
import { t } from './words.ts'

export interface ViewState {
  mode: 'canvas' | 'yaml'
  /** The level that the canvas shows. */
  path: string[]
  /** The last one is where the arrow keys go on from. */
  selected: string[]
  selectedLinks: string[]
  /** `focus` asks for the cursor in its first field. A new `opened` starts its forms afresh. */
  inspector?: { of: 'step' | 'flow'; opened: number; focus?: boolean }
  /** The port that was clicked, and waits for a click on its target. */
  linking?: Outlet
  palette?: { screen: Point; slot: Slot }
  menu?: { screen: Point; step?: string }
  /** A new object asks the canvas to bring that step into view. */
  reveal?: { step: string }
  /** A new object asks the YAML view to put the cursor there. */
  cursor?: { line: number; column: number }
  minimap?: boolean
  help?: boolean
}

const NO_FLOW: Flow = {}

export class Workbench {
  readonly draft: Draft
  readonly view = createStore<ViewState>(() => ({ mode: 'canvas', path: [], selected: [], selectedLinks: [] }))
  /** Where the user left the canvas. Until they move it, it fits the flow. */
  viewport?: Viewport
  /** The steps on the canvas that the run is working on. */
  atWork: ReadonlySet<string> = new Set()
  private latest?: { whole: Flow; path: string[]; level: Level }
  private openings = 0

  constructor(source: FlowSource) {
    this.draft = new Draft(source)
  }

  get whole(): Flow {
    return this.draft.state.content.flow ?? NO_FLOW
  }

  /** It keeps its identity until the flow or the path changes. */
  get level(): Level {
    const { whole } = this
    const { path } = this.view.getState()
    if (this.latest?.whole !== whole || this.latest.path !== path)
      this.latest = { whole, path, level: levelAt(whole, path) }
    return this.latest.level
  }

  /** The steps on the canvas. */
  get flow(): Flow {
    return this.level.flow
  }

  /** Changes the steps on the canvas. `field` names what is being typed in, if anything. */
  edit(change: (flow: Flow) => Flow, field?: string): void {
    const { level } = this
    const edited = change(level.flow)
    if (edited !== level.flow) this.draft.edit(() => wholeWith(level, edited), field)
  }

  /** Shows another level on the canvas. */
  open(path: string[]): void {
    if (JSON.stringify(path) === JSON.stringify(this.view.getState().path)) return
    this.refit()
    this.show({ path, selectedLinks: [], linking: undefined })
  }

  /** Goes out one level, to the step that holds this one. */
  leave(): void {
    const { path, holder } = this.level
    this.open(path.slice(0, -1))
    if (holder) this.select(path.slice(-1))
  }

  /** A form or the YAML view is open, so what the flow says may be half typed. */
  get isComposing(): boolean {
    const { mode, inspector } = this.view.getState()
    return mode === 'yaml' || !!inspector
  }

  show(change: Partial<ViewState>): void {
    this.view.setState(change)
  }

  select(selected: string[]): void {
    this.show({ selected, selectedLinks: [] })
    const { inspector } = this.view.getState()
    if (inspector?.of === 'step') this.show({ inspector: selected.length === 1 ? this.opening('step') : undefined })
  }

  inspect(step: string, focus = false): void {
    this.show({
      mode: 'canvas',
      selected: [step],
      selectedLinks: [],
      inspector: this.opening('step', focus),
      reveal: { step },
    })
  }

  /** Renames steps or inputs in every place that names them, or tells the user why not. */
  async rename(names: Omit<Rename, 'source'>): Promise<void> {
    const { steps = {} } = names
    const within = withinOf(this.level)
    const renamed = (id: string) => (Object.hasOwn(steps, id) && steps[id]) || id
    try {
      await this.draft.inTurn(() =>
        this.draft.editAsync(
          (flow) => call('flow.rename', { source: { flow }, within, ...names }),
          () => this.show({ selected: this.view.getState().selected.map(renamed) }),
        ),
      )
    } catch (error) {
      const fault = toFault(error)
      toast(fault.code === 'invalid-id' ? t('badId') : said(fault), 'bad')
    }
  }

  /** Clears the view, and lets the canvas fit the flow again. */
  refit(): void {
    this.viewport = undefined
    this.show({ mode: 'canvas', inspector: undefined, reveal: undefined, selected: [] })
  }

  inspectFlow(): void {
    this.open([])
    this.show({ mode: 'canvas', inspector: this.opening('flow') })
  }

  /** Goes to where the problem can be mended: its line in the YAML view, or else its form. */
  goTo(problem: Problem): void {
    const { line = 1, column = 1 } = problem
    const needsText = this.view.getState().mode === 'yaml' || this.draft.state.content.unreadable
    if (needsText) this.show({ mode: 'yaml', cursor: { line, column } })
    else if (!this.inspectStepOf(problem)) this.inspectFlow()
  }

  /** Opens the step that a problem or a failure names, at whichever level it is. Answers whether there is one. */
  inspectStepOf(problem: Place): boolean {
    const { level, step } = placeOfProblem(levelAt(this.whole, []), problem)
    if (step === undefined || !stepIn(level.flow, step)) return false
    this.open(level.path)
    this.inspect(step)
    return true
  }

  private opening(of: 'step' | 'flow', focus = false) {
    return { of, focus, opened: ++this.openings }
  }
}

const kept = new Map<string, Workbench>()

export function workbenchFor(source: FlowSource): Workbench {
  const bench = kept.get(source.key) ?? new Workbench(source)
  if (source.save) kept.set(source.key, bench)
  return bench
}

export interface EditorScope {
  bench: Workbench
  locked: boolean
  session?: string
  focusCanvas(): void
}

export const EditorContext = createContext<EditorScope | undefined>(undefined)

export function useEditor(): EditorScope {
  const scope = useContext(EditorContext)
  if (!scope) throw new Error('This view belongs inside the flow editor')
  return scope
}

export const useDraft = <T>(select: (state: DraftState) => T): T => useStore(useEditor().bench.draft.store, select)
export const useView = <T>(select: (state: ViewState) => T): T => useStore(useEditor().bench.view, select)

export function useLevel(): Level {
  useDraft((state) => state.content.flow)
  useView((state) => state.path)
  return useEditor().bench.level
}

/** The problems of the level on the canvas, named from there. */
export function useProblems(): Problem[] {
  const level = useLevel()
  const all = useDraft((state) => state.problems)
  return useMemo(() => problemsAt(level, all), [level, all])
}
