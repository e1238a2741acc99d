import { yaml } from '@codemirror/lang-yaml'
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language'
import { type Diagnostic, lintGutter, setDiagnostics } from '@codemirror/lint'
import type { Text } from '@codemirror/state'
import { lineNumbers } from '@codemirror/view'
import { tags } from '@lezer/highlight'
import { type ReactNode, useEffect, useRef } from 'react'
import type { Problem } from '../../../protocol.generated.ts'
import { attempt } from '../../shared/index.ts'
import { problemText, t } from '../words.ts'
import { useDraft, useEditor } from '../workbench.ts'
import { useCodeEditor } from './code-editor.tsx'

const COLOURS = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: 'var(--tw-accent)' },
  { tag: [tags.comment, tags.punctuation, tags.separator], color: 'var(--tw-faint)' },
])

function diagnose(problem: Problem, doc: Text): Diagnostic {
  const line = doc.line(Math.min(problem.line ?? 1, doc.lines) || 1)
  const from = Math.min(line.from + (problem.column ?? 1) - 1, line.to)
  return { from, to: line.to, severity: problem.severity, message: problemText(problem) }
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
    extensions: () => [yaml(), syntaxHighlighting(COLOURS), lineNumbers(), lintGutter()],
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
  return <div ref={parent} className="tw-yaml tw-mono" />
}

export function YamlView(): ReactNode {
  const { draft } = useEditor().bench
  const text = useDraft((state) => state.content.text)
  useEffect(() => {
    if (text === undefined) void attempt(draft.print())
  }, [draft, text])
  return text === undefined ? null : <YamlText text={text} />
}
