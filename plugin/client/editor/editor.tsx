import { ReactFlowProvider } from '@xyflow/react'
import xyflowCss from '@xyflow/react/dist/base.css'
import { FileWarning } from 'lucide-react'
import { type ReactNode, useEffect, useImperativeHandle, useMemo, useRef, useState } from 'react'
import { Button, Empty, type FlowEditorProps, Spinner, Surface, useRun } from '../shared/index.ts'
import { Bar, SaveNotice } from './bar.tsx'
import canvasCss from './canvas/canvas.css'
import { Canvas } from './canvas/canvas.tsx'
import cardCss from './canvas/card.css'
import { KeysDialog } from './canvas/keys.tsx'
import linkCss from './canvas/link.css'
import { YamlView } from './code/yaml-view.tsx'
import { useCardDoubleClick } from './double-click.ts'
import editorCss from './editor.css'
import { Inspector } from './inspector/inspector.tsx'
import { ProblemLines } from './problems.tsx'
import type { ShownRun } from './shown-run.ts'
import { NO_RUN, Trail } from './trail.tsx'
import { t } from './words.ts'
import { EditorContext, useDraft, useEditor, useLevel, useView, workbenchFor } from './workbench.ts'

export const CSS = xyflowCss + cardCss + linkCss + canvasCss + editorCss

type EditorProps = Omit<FlowEditorProps, 'run'> & { live: ShownRun }

function Body({ live, empty, stepActions }: Pick<EditorProps, 'live' | 'empty' | 'stepActions'>): ReactNode {
  const { bench } = useEditor()
  const { flow: whole, unreadable } = useDraft((state) => state.content)
  const { flow } = useLevel()
  if (useView((state) => state.mode) === 'yaml') return <YamlView />
  if (unreadable) {
    return (
      <Empty icon={FileWarning} title={t('unreadable')}>
        <ProblemLines />
        <Button onClick={() => bench.show({ mode: 'yaml' })}>{t('fixYaml')}</Button>
      </Empty>
    )
  }
  if (!whole) {
    return (
      <div className="tw-empty">
        <Spinner />
      </div>
    )
  }
  return (
    <ReactFlowProvider>
      <Canvas flow={flow} live={live} empty={empty} stepActions={stepActions} />
      <Inspector flow={flow} live={live} stepActions={stepActions} />
    </ReactFlowProvider>
  )
}

/** The level that is open, under the way that leads to it. */
function Stage({ live, empty, stepActions }: Pick<EditorProps, 'live' | 'empty' | 'stepActions'>): ReactNode {
  const { bench } = useEditor()
  const level = useLevel()
  const onCanvas = useView((state) => state.mode === 'canvas')
  const [inner, setInner] = useState(NO_RUN)
  return (
    <>
      {onCanvas && <Trail level={level} live={live} onRun={setInner} />}
      <div className="tw-editor-body" {...useCardDoubleClick(bench)}>
        {/* A run cannot be started from an inner step. */}
        <Body live={level.outer ? inner : live} empty={empty} stepActions={level.outer ? undefined : stepActions} />
      </div>
    </>
  )
}

/** For one source only: give it that source's key. */
export function Editor({
  source,
  readOnly,
  session,
  handle,
  toolbar,
  notices,
  flowActions,
  ...body
}: EditorProps): ReactNode {
  const [bench] = useState(() => workbenchFor(source))
  const root = useRef<HTMLDivElement>(null)
  const locked = !!readOnly || !source.save
  const scope = useMemo(() => {
    const focusCanvas = () =>
      root.current?.querySelector<HTMLElement>('.tw-canvas, .tw-yaml .cm-content')?.focus({ preventScroll: true })
    return { bench, locked, session, focusCanvas }
  }, [bench, locked, session])

  const followed = useRef(false)
  // biome-ignore lint/correctness/useExhaustiveDependencies: `source` is new on each render, and unlocking retries a save
  useEffect(() => {
    bench.draft.follow(source, !followed.current || !source.save)
    followed.current = true
  }, [bench, source.revision, source.document, locked])
  useImperativeHandle(handle, () => ({ flush: () => bench.draft.flush() }), [bench])

  return (
    <EditorContext.Provider value={scope}>
      <Surface fill css={CSS} className="tw-editor">
        <Bar actions={flowActions}>{toolbar}</Bar>
        <div className="tw-editor-notices">
          <SaveNotice />
          {notices}
        </div>
        <div ref={root} className="tw-editor-stage">
          <Stage {...body} />
        </div>
        <KeysDialog />
      </Surface>
    </EditorContext.Provider>
  )
}

export function FlowEditor({ run, ...props }: FlowEditorProps): ReactNode {
  return <Editor key={props.source.key} live={useRun(run)} {...props} />
}
