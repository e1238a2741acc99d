import { Check, CircleAlert, CodeXml, Download, Keyboard, Lock, Redo2, Settings2, Undo2 } from 'lucide-react'
import type { MouseEvent, ReactNode } from 'react'
import { Button, common, download, IconButton, Menu, type MenuItem, Notice, said } from '../shared/index.ts'
import { ProblemsMenu } from './problems.tsx'
import { t } from './words.ts'
import { useDraft, useEditor, useView } from './workbench.ts'

/** The one history of the canvas, the forms and the YAML view. */
function History(): ReactNode {
  const { bench, locked, focusCanvas } = useEditor()
  const { draft } = bench
  const canUndo = useDraft(({ past, waiting }) => past.length > 0 || waiting)
  const canRedo = useDraft(({ future }) => future.length > 0)
  const go = (move: () => void) => (event: MouseEvent) => {
    void draft.inTurn(move)
    // After a mouse click the keys go on working, also if the button is now disabled.
    if (event.detail) focusCanvas()
  }
  if (locked) return null
  return (
    <>
      <IconButton icon={Undo2} label={t('undo')} disabled={!canUndo} onClick={go(() => draft.undo())} />
      <IconButton icon={Redo2} label={t('redo')} disabled={!canRedo} onClick={go(() => draft.redo())} />
    </>
  )
}

function SaveState(): ReactNode {
  const { locked } = useEditor()
  const state = useDraft(({ dirty, waiting, conflict, fault }) => {
    if (dirty || waiting) return conflict || fault ? 'unsaved' : 'saving'
    return locked ? 'locked' : 'saved'
  })
  const Icon = { unsaved: CircleAlert, saving: undefined, saved: Check, locked: Lock }[state]
  return (
    <span className="tw-row tw-small tw-faint tw-editor-saved" data-state={state} title={t(state)}>
      {Icon && <Icon size={13} />}
      <span>{t(state)}</span>
    </span>
  )
}

export function Bar({ actions = [], children }: { actions?: MenuItem[]; children: ReactNode }): ReactNode {
  const { bench } = useEditor()
  const yaml = useView((state) => state.mode === 'yaml')
  const settings = useView((state) => state.mode === 'canvas' && state.inspector?.of === 'flow')
  const downloadYaml = async () => {
    await bench.draft.print()
    download(`${bench.whole.name || 'flow'}.yaml`, bench.draft.state.content.text ?? '')
  }
  return (
    <div className="tw-row tw-editor-bar">
      <div className="tw-row tw-wrap tw-editor-toolbar">{children}</div>
      <div className="tw-row tw-editor-tools">
        <SaveState />
        <ProblemsMenu />
        <History />
        <IconButton
          icon={CodeXml}
          label="YAML"
          active={yaml}
          onClick={() => void bench.draft.inTurn(() => bench.show({ mode: yaml ? 'canvas' : 'yaml' }))}
        />
        <IconButton
          icon={Settings2}
          label={t('flowSettings')}
          active={settings}
          onClick={() => (settings ? bench.show({ inspector: undefined }) : bench.inspectFlow())}
        />
        <Menu
          label={t('flowMenu')}
          items={[
            ...actions,
            { label: t('downloadYaml'), icon: Download, onSelect: downloadYaml },
            { label: t('keys'), icon: Keyboard, keys: '?', onSelect: () => bench.show({ help: true }) },
          ]}
        />
      </div>
    </div>
  )
}

export function SaveNotice(): ReactNode {
  const { draft } = useEditor().bench
  const conflict = useDraft((state) => state.conflict)
  const fault = useDraft((state) => state.fault)
  if (!conflict && !fault) return null
  const actions = (
    <>
      <Button small onClick={() => draft.takeTheirs()}>
        {t(conflict ? 'takeTheirs' : 'discard')}
      </Button>
      <Button small onClick={() => (conflict ? draft.keepMine() : draft.flush())}>
        {conflict ? t('keepMine') : common('retry')}
      </Button>
    </>
  )
  return (
    <Notice tone="warn" title={t(conflict ? 'conflict' : 'notSaved')} actions={actions}>
      {conflict ? t('conflictHint') : fault && said(fault)}
    </Notice>
  )
}
