import { acceptCompletion, autocompletion } from '@codemirror/autocomplete'
import { history, historyKeymap } from '@codemirror/commands'
import { EditorState } from '@codemirror/state'
import {
  Decoration,
  keymap,
  MatchDecorator,
  placeholder as showPlaceholder,
  ViewPlugin,
  type ViewUpdate,
} from '@codemirror/view'
import { createContext, type ReactNode, useContext, useRef } from 'react'
import { valueNames } from '../../../protocol.generated.ts'
import { classes, type Editing, useCurrentSession, useLabelling } from '../../shared/index.ts'
import { useEditor } from '../workbench.ts'
import { useCodeEditor } from './code-editor.tsx'
import { expressionNames, fileReferences, filters, placeholders, slashCommands, tags } from './completions.ts'

/** The step whose fields are being edited. */
export const StepContext = createContext('')

const NAMES = `(?:${valueNames.join('|')})`
const TAG = String.raw`\{%-? *(?:(?:end)?(?:raw|if|for)|elif|else)\b.*?%\}`
const EXPRESSION = String.raw`\{\{ *(?:[^\s{}.]+ *|${NAMES}\b.*?|[\w.-]+ *\|.*?)\}\}`
const PATH = String.raw`\{(?:last|item|index|(?:${NAMES}|secret)\.[^\s{}]+)\}`

const HOLES = new MatchDecorator({
  regexp: new RegExp([TAG, EXPRESSION, PATH].join('|'), 'g'),
  decoration: Decoration.mark({ class: 'tw-code-hole' }),
})

const markHoles = ViewPlugin.define(
  (view) => ({
    marks: HOLES.createDeco(view),
    update(update: ViewUpdate) {
      this.marks = HOLES.updateDeco(update, this.marks)
    },
  }),
  { decorations: (plugin) => plugin.marks },
)

const SOURCES = {
  text: [placeholders, tags, filters('text')],
  prompt: [placeholders, tags, filters('text'), slashCommands, fileReferences],
  expression: [expressionNames, filters('expression')],
}

/** Refuses Enter. Pasted text comes in whole. */
const oneLine = EditorState.transactionFilter.of((change) =>
  change.newDoc.lines > change.startState.doc.lines && change.isUserEvent('input') && !change.isUserEvent('input.paste')
    ? []
    : change,
)

export interface TemplateOptions {
  syntax?: keyof typeof SOURCES
  shape?: 'line' | 'tall'
  mono?: boolean
  placeholder?: string
}

export function TemplateInput(props: Editing<string> & TemplateOptions & { 'aria-label'?: string }): ReactNode {
  const { value, onChange, syntax = 'text', shape, mono, placeholder, 'aria-label': label } = props
  const { bench, locked, session } = useEditor()
  const onScreen = useCurrentSession()
  const place = useRef({ step: '', session })
  place.current = { step: useContext(StepContext), session: session ?? onScreen }
  const labelling = useLabelling(label)
  const parent = useRef<HTMLDivElement>(null)
  const attributes = Object.entries({ ...labelling, 'aria-label': label }).filter(([, text]) => text !== undefined)
  useCodeEditor(parent, {
    value,
    atEnd: true,
    onChange,
    locked,
    attributes: Object.fromEntries(attributes.map(([name, text]) => [name, String(text)])),
    extensions: () => [
      autocompletion({
        icons: false,
        override: SOURCES[syntax].map((source) => source(() => ({ level: bench.level, ...place.current }))),
      }),
      history(),
      keymap.of([{ key: 'Tab', run: acceptCompletion }, ...historyKeymap]),
      syntax === 'expression' ? [] : markHoles,
      shape === 'line' ? oneLine : [],
      placeholder ? showPlaceholder(placeholder) : [],
    ],
  })
  return (
    <div
      ref={parent}
      className={classes(
        'tw-input tw-code',
        mono && 'tw-mono',
        shape === 'tall' && 'tw-code-tall',
        locked && 'tw-code-locked',
      )}
      aria-invalid={labelling['aria-invalid']}
    />
  )
}
