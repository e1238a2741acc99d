import { defaultKeymap } from '@codemirror/commands'
import { Annotation, Compartment, EditorState, type Extension, Transaction } from '@codemirror/state'
import { EditorView, keymap, tooltips } from '@codemirror/view'
import { type RefObject, useLayoutEffect, useRef } from 'react'

// Tooltips hang outside our views, so this uses DSH's own variables.
const THEME = EditorView.theme({
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'inherit', lineHeight: '20px', overflow: 'auto' },
  '.cm-content': { caretColor: 'var(--dsw-alias-label-primary)' },
  '.cm-line': { padding: '0 10px' },
  '.cm-placeholder': { color: 'var(--dsw-alias-label-caption)' },
  '.cm-gutters': { border: 'none', background: 'var(--dsw-alias-bg-base)', color: 'var(--dsw-alias-label-caption)' },
  '.cm-tooltip': {
    zIndex: 10000,
    overflow: 'hidden',
    border: '1px solid var(--dsw-alias-border-l2)',
    borderRadius: '10px',
    background: 'var(--dsw-alias-bg-layer-3)',
    boxShadow: 'var(--dsw-shadow-lv3)',
    color: 'var(--dsw-alias-label-primary)',
    font: 'var(--dsw-font-xs-13)',
  },
  '.cm-tooltip.cm-tooltip-autocomplete > ul': {
    maxWidth: 'min(400px, 90vw)',
    maxHeight: '220px',
    padding: '4px',
    font: 'inherit',
  },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li': { padding: '4px 8px', borderRadius: '6px', lineHeight: '20px' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]': {
    background: 'var(--dsw-alias-interactive-bg-hover)',
    color: 'inherit',
  },
  '.cm-completionMatchedText': { fontWeight: 600, textDecoration: 'none' },
  '.cm-completionDetail': {
    marginLeft: '10px',
    color: 'var(--dsw-alias-label-tertiary)',
    fontSize: '12px',
    fontStyle: 'normal',
  },
})

const fromOutside = Annotation.define<boolean>()
const changing = new Compartment()

/** The inspector has this key, for finishing a step. */
const KEYS = keymap.of(defaultKeymap.filter(({ key }) => key !== 'Mod-Enter'))

/** The one change that turns a text into another, and leaves what they begin and end with alone. */
function difference(before: string, after: string): { from: number; to: number; insert: string } {
  const shorter = Math.min(before.length, after.length)
  let from = 0
  while (from < shorter && before[from] === after[from]) from++
  let tail = 0
  while (from + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++
  return { from, to: before.length - tail, insert: after.slice(from, after.length - tail) }
}

interface CodeOptions {
  value: string
  onChange(value: string): void
  locked: boolean
  attributes: Record<string, string>
  /** The cursor starts after the text. */
  atEnd?: boolean
  /** Read once. */
  extensions(): Extension
}

/** Mounts CodeMirror in `parent` as a controlled input. */
export function useCodeEditor(parent: RefObject<HTMLElement>, options: CodeOptions): RefObject<EditorView | undefined> {
  const view = useRef<EditorView>()
  const latest = useRef(options)
  latest.current = options
  const { value, locked } = options
  const attributes = JSON.stringify(options.attributes)

  useLayoutEffect(() => {
    if (!parent.current) return
    const report = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((change) => change.annotation(fromOutside)))
        latest.current.onChange(state.doc.toString())
    })
    const editor = new EditorView({
      parent: parent.current,
      doc: latest.current.value,
      extensions: [
        latest.current.extensions(),
        THEME,
        KEYS,
        report,
        changing.of([]),
        EditorView.lineWrapping,
        tooltips({ parent: parent.current.closest('dialog') ?? document.body }),
      ],
    })
    if (latest.current.atEnd) editor.dispatch({ selection: { anchor: editor.state.doc.length } })
    view.current = editor
    return () => editor.destroy()
  }, [parent])

  useLayoutEffect(() => {
    const settings = [EditorState.readOnly.of(locked), EditorView.contentAttributes.of(JSON.parse(attributes))]
    view.current?.dispatch({ effects: changing.reconfigure(settings) })
  }, [locked, attributes])

  useLayoutEffect(() => {
    const state = view.current?.state
    if (!state || state.doc.eq(state.toText(value))) return
    const annotations = [fromOutside.of(true), Transaction.addToHistory.of(false)]
    const changes = difference(state.doc.toString(), state.toText(value).toString())
    const selection = { anchor: changes.from + changes.insert.length }
    view.current?.dispatch({ changes, selection, annotations, scrollIntoView: view.current.hasFocus })
  }, [value])

  return view
}
