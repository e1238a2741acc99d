import { yaml } from '@codemirror/lang-yaml'
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language'
import { type Diagnostic, lintGutter, setDiagnostics } from '@codemirror/lint'
import type { Extension, Text } from '@codemirror/state'
import { EditorView, keymap, lineNumbers } from '@codemirror/view'
import { tags } from '@lezer/highlight'
import { type ReactNode, useEffect, useRef } from 'react'
import type { Problem } from '../../../protocol.generated.ts'
import { attempt } from '../../shared/index.ts'
import type { Draft } from '../draft/draft.ts'
import { ProblemLines } from '../problems.tsx'
import { problemText, t } from '../words.ts'
import { useDraft, useEditor, useView } from '../workbench.ts'
import { useCodeEditor } from './code-editor.tsx'

const COLOURS = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: 'var(--tw-accent)' },
  { tag: [tags.comment, tags.punctuation, tags.separator], color: 'var(--tw-faint)' },
])

function offsetOf({ line = 1, column = 1 }: Pick<Problem, 'line' | 'column'>, doc: Text): number {
  const { from, to } = doc.line(Math.min(line, doc.lines) || 1)
  return Math.min(from + Math.max(column - 1, 0), to)
}

function diagnose(problem: Problem, doc: Text): Diagnostic {
  const from = offsetOf(problem, doc)
  return { from, to: doc.lineAt(from).to, severity: problem.severity, message: problemText(problem) }
}

/** Undo and redo are the draft's, so that they also reach what was done on the canvas. */
function historyKeys(draft: Draft): Extension {
  const bind = (key: string, move: () => void) => ({
    key,
    run({ state }: EditorView) {
      if (!state.readOnly) move()
      return true
    },
  })
  return keymap.of([
    bind('Mod-z', () => draft.undo()),
    bind('Mod-Shift-z', () => draft.redo()),
    bind('Mod-y', () => draft.redo()),
  ])
}

function YamlText({ text }: { text: string }): ReactNode {
  const { bench, locked } = useEditor()
  const problems = useDraft((state) => state.problems)
  const parent = useRef<HTMLDivElement>(null)
  const view = useCodeEditor(parent, {
    value: text,
    onChange: (next) => bench.draft.editText(next),
    locked,
    attributes: { 'aria-label': t('yamlLabel') },
    extensions: () => [yaml(), syntaxHighlighting(COLOURS), lineNumbers(), lintGutter(), historyKeys(bench.draft)],
  })
  useEffect(() => {
    const state = view.current?.state
    if (state)
      view.current?.dispatch(
        setDiagnostics(
          state,
          problems.map((problem) => diagnose(problem, state.doc)),
        ),
      )
  }, [view, problems])
  const cursor = useView((state) => state.cursor)
  useEffect(() => {
    if (!cursor || !view.current) return
    const anchor = offsetOf(cursor, view.current.state.doc)
    view.current.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: 'center' }) })
    view.current.focus()
    bench.show({ cursor: undefined })
  }, [view, bench, cursor])
  return <div ref={parent} className="tw-yaml tw-mono" />
}

export function YamlView(): ReactNode {
  const { draft } = useEditor().bench
  const content = useDraft((state) => state.content)
  useEffect(() => {
    if (content.text === undefined) void attempt(draft.print())
  }, [draft, content])
  // An undo can lead to a flow that is not printed yet. The text before it stays until then, and keeps the focus.
  const shown = useRef(content.text)
  shown.current = content.text ?? shown.current
  return (
    <div className="tw-yaml-view">
      {shown.current !== undefined && <YamlText text={shown.current} />}
      <ProblemLines />
    </div>
  )
}
