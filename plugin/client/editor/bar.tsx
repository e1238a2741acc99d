import { Check, CircleAlert, CodeXml, Download, Keyboard, Lock, Settings2, TriangleAlert } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Problem } from '../../protocol.generated.ts'
import {
  Button,
  below,
  common,
  download,
  IconButton,
  Menu,
  type MenuItem,
  MenuList,
  Notice,
  type Point,
} from '../shared/index.ts'
import { stepIn } from './draft/graph.ts'
import { problemText, t } from './words.ts'
import { useDraft, useEditor, useView, type Workbench } from './workbench.ts'

const LISTED_PROBLEMS = 50

export const problemIcon = ({ severity }: Problem) => (severity === 'error' ? CircleAlert : TriangleAlert)

function goTo(bench: Workbench, { step }: Problem): void {
  if (bench.view.getState().mode === 'yaml' || bench.draft.state.content.unreadable) bench.show({ mode: 'yaml' })
  else if (step !== undefined && stepIn(bench.flow, step)) bench.inspect(step)
  else bench.inspectFlow()
}

function Problems(): ReactNode {
  const { bench } = useEditor()
  const [at, setAt] = useState<Point>()
  const all = useDraft((state) => state.problems)
  const worst = all.find(({ severity }) => severity === 'error') ?? all[0]
  if (!worst) return null
  const items = all.slice(0, LISTED_PROBLEMS).map((problem) => {
    const place =
      [problem.step, problem.field].filter(Boolean).join(' · ') || (problem.line && t('line', { line: problem.line }))
    return {
      label: [place, problemText(problem)].filter(Boolean).join(': '),
      icon: problemIcon(problem),
      onSelect: () => goTo(bench, problem),
    }
  })
  const label = t('problems', { count: all.length })
  return (
    <span className="tw-editor-problems" data-tw-tone={worst.severity === 'error' ? 'bad' : 'warn'}>
      <Button
        small
        variant="ghost"
        icon={problemIcon(worst)}
        aria-label={label}
        title={label}
        aria-expanded={!!at}
        onClick={(event) => setAt(at ? undefined : below(event.currentTarget))}
      >
        {all.length}
      </Button>
      {at && <MenuList at={at} items={items} onClose={() => setAt(undefined)} />}
    </span>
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
    download(`${bench.flow.name || 'flow'}.yaml`, bench.draft.state.content.text ?? '')
  }
  return (
    <div className="tw-row tw-editor-bar">
      <div className="tw-row tw-wrap tw-editor-toolbar">{children}</div>
      <div className="tw-row tw-editor-tools">
        <SaveState />
        <Problems />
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
      {conflict ? t('conflictHint') : fault?.message}
    </Notice>
  )
}
