import { useState } from 'react'
import { outputsByKind, type Run, type Visit } from '../../protocol.generated.ts'
import { Confirm, call, common, navigate, Segmented } from '../shared/index.ts'
import { useFlowChoice } from './flow-choice.tsx'
import { useOutputEditor } from './output-editor.tsx'
import { css } from './style.ts'
import { t } from './words.ts'

const MODES = ['rerun', 'output', 'only'] as const

interface Props {
  run: Run
  visit: Visit
  onClose(): void
}

export function ForkDialog({ run, visit, onClose }: Props) {
  const [mode, setMode] = useState<(typeof MODES)[number]>('rerun')
  const edited = useOutputEditor({ id: run.id, visit: visit.id }, mode === 'output')
  const flow = useFlowChoice(run, 'same')

  const modes = MODES.filter((mode) => mode !== 'output' || visit.kind in outputsByKind)

  async function fork(): Promise<boolean> {
    const output = mode === 'output' ? edited.read() : undefined
    if (mode === 'output' && output === undefined) return false
    const { id } = await call('run.fork', {
      id: run.id,
      step: visit.step,
      visit: visit.id,
      target: await flow.target(),
      output,
      only: mode === 'only',
    })
    navigate.run(id)
    return true
  }

  return (
    <Confirm
      title={t('forkTitle', { step: visit.step })}
      action={t(mode === 'only' ? 'runStep' : 'startFork')}
      css={css}
      wide={mode === 'output'}
      onConfirm={fork}
      onClose={onClose}
    >
      <Segmented
        label={t('forkMode')}
        options={modes.map((value) => ({ value, label: t(`mode.${value}`) }))}
        value={mode}
        onChange={setMode}
      />
      <p className="tw-soft">{t(`modeHint.${mode}`)}</p>
      {mode === 'output' && edited.view}
      {flow.view}
    </Confirm>
  )
}

export function ResumeEditedDialog({ run, onClose }: Pick<Props, 'run' | 'onClose'>) {
  const flow = useFlowChoice(run, 'edit')
  return (
    <Confirm
      title={t('resumeTitle')}
      action={common('resume')}
      css={css}
      onConfirm={async () => call('run.resume', { id: run.id, target: await flow.target() })}
      onClose={onClose}
    >
      <p className="tw-soft">{t('resumeHint')}</p>
      {flow.view}
    </Confirm>
  )
}
