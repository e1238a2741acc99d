import { useState } from 'react'
import { Confirm, call, common, Field, Notice, type Parts, Select, toast, useLive } from '../shared/index.ts'
import { useDetailsForm } from './details.tsx'
import { hasDraft } from './entries.ts'
import { wordsOf } from './shipped.ts'
import { t } from './words.ts'

export function SaveToLibrary({ document: { flow, text }, onClose }: Parts['SaveToLibrary']) {
  const entries = useLive('library.list', {}).value ?? []
  const form = useDetailsForm({ name: flow?.name, description: flow?.description })
  const [id, setId] = useState('')
  const existing = entries.find((entry) => entry.id === id)

  async function save(): Promise<boolean> {
    const source = { text }
    const details = id ? undefined : form.read()
    if (!id && !details) return false
    const { entry } = await (details
      ? call('library.create', { ...details, source })
      : call('library.update', { id, source }))
    toast(t('saved', { name: entry.name }))
    return true
  }

  const drafts = entries.map((entry) => ({ value: entry.id, label: wordsOf(entry).name, group: t('asDraftOf') }))
  return (
    <Confirm title={t('saveTitle')} action={common('save')} onConfirm={save} onClose={onClose}>
      {!id && form.fields}
      <Field label={t('saveAs')}>
        <Select options={[{ value: '', label: t('asNew') }, ...drafts]} value={id} onChange={setId} />
      </Field>
      {existing && hasDraft(existing) && (
        <Notice tone="warn">{t('replacesDraft', { version: existing.latest })}</Notice>
      )}
    </Confirm>
  )
}
