// One flow's draft together with how it is being looked at. It outlives the editor, which DSH unmounts freely.

import type { Viewport } from '@xyflow/react'
import { createContext, useContext } from 'react'
import { createStore, useStore } from 'zustand'
import type { Flow, Problem, Rename } from '../../protocol.generated.ts'
import type { FlowSource, Point } from '../shared/index.ts'
import { call, said, toast, toFault } from '../shared/index.ts'
import { Draft, type DraftState } from './draft/draft.ts'
import type { Slot } from './draft/edits.ts'
import { type Outlet, stepIn } from './draft/graph.ts'
import { t } from './words.ts'

export interface ViewState {
  mode: 'canvas' | 'yaml'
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

export class Workbench {
  readonly draft: Draft
  readonly view = createStore<ViewState>(() => ({ mode: 'canvas', selected: [], selectedLinks: [] }))
  /** Where the user left the canvas. Until they move it, it fits the flow. */
  viewport?: Viewport
  /** The steps on the canvas that the run is working on. */
  atWork: ReadonlySet<string> = new Set()
  private openings = 0

  constructor(source: FlowSource) {
    this.draft = new Draft(source)
  }

  get flow(): Flow {
    return this.draft.state.content.flow ?? {}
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
    const renamed = (id: string) => (Object.hasOwn(steps, id) && steps[id]) || id
    try {
      await this.draft.inTurn(() =>
        this.draft.editAsync(
          (flow) => call('flow.rename', { source: { flow }, ...names }),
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
    this.show({ mode: 'canvas', inspector: this.opening('flow') })
  }

  /** Goes to where the problem can be mended: its line in the YAML view, or else its form. */
  goTo({ step, line = 1, column = 1 }: Problem): void {
    const needsText = this.view.getState().mode === 'yaml' || this.draft.state.content.unreadable
    if (needsText) this.show({ mode: 'yaml', cursor: { line, column } })
    else if (step !== undefined && stepIn(this.flow, step)) this.inspect(step)
    else this.inspectFlow()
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
