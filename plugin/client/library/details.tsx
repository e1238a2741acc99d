import { type ReactNode, useState } from 'react'
import { Confirm, Field, Input, Textarea } from '../shared/index.ts'
import { t } from './words.ts'

export interface Details {
  name: string
  description: string
  tags: string[]
}

interface DetailsForm {
  fields: ReactNode
  /** The details; or, if the name is blank, nothing, and the form says so. */
  read(): Details | undefined
}

export function useDetailsForm(initial: Partial<Details> = {}): DetailsForm {
  const [name, setName] = useState(initial.name ?? '')
  const [description, setDescription] = useState(initial.description ?? '')
  const [tags, setTags] = useState(initial.tags?.join(', ') ?? '')
  const [tried, setTried] = useState(false)
  const fields = (
    <>
      <Field label={t('name')} error={tried && !name.trim() && t('nameMissing')}>
        <Input value={name} onChange={setName} />
      </Field>
      <Field label={t('description')}>
        <Textarea value={description} onChange={setDescription} />
      </Field>
      <Field label={t('tags')} hint={t('tagsHint')}>
        <Input value={tags} onChange={setTags} />
      </Field>
    </>
  )
  function read(): Details | undefined {
    setTried(true)
    const listed = tags.split(/[,，、]/).map((tag) => tag.trim())
    return name.trim() ? { name: name.trim(), description, tags: [...new Set(listed.filter(Boolean))] } : undefined
  }
  return { fields, read }
}

interface Props {
  title: string
  action: string
  initial?: Details
  onSubmit(details: Details): Promise<unknown>
  onClose(): void
}

export function DetailsDialog({ initial, onSubmit, ...dialog }: Props) {
  const form = useDetailsForm(initial)
  function submit(): unknown {
    const details = form.read()
    return details ? onSubmit(details) : false
  }
  return (
    <Confirm {...dialog} onConfirm={submit}>
      {form.fields}
    </Confirm>
  )
}
