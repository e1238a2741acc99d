import { type CatalogModel, service } from 'dsh-turnwise/client'
import { type ReactNode, useEffect, useState } from 'react'
import { type Option, Select } from './inputs.tsx'
import { attempt } from './toast.ts'
import { phrases } from './words.ts'

const t = phrases({
  default: ['Default model', '默认模型'],
  effort: ['Reasoning effort', '推理强度'],
  defaultEffort: ['Default effort', '默认强度'],
})

/** Its `value` is `provider/model`. */
export type ModelOption = Option & Pick<CatalogModel, 'reasoning'>

/** Shown at once by the next picker, while it asks again. */
let lastSeen: ModelOption[] = []

export function useModels(): ModelOption[] {
  const [models, setModels] = useState(lastSeen)
  useEffect(() => {
    void attempt(service('remote.session')?.modelCatalog()).then((answer) => {
      if (!answer?.ok) return
      lastSeen = answer.value.groups.flatMap((group) =>
        group.models.map(({ id, name, reasoning }) => ({
          value: `${group.id}/${id}`,
          label: name,
          group: group.name,
          reasoning,
        })),
      )
      setModels(lastSeen)
    })
  }, [])
  return models
}

interface ModelPickerProps {
  model: string | undefined
  effort?: string
  /** What no choice means here. */
  placeholder?: string
  noEffort?: boolean
  disabled?: boolean
  'aria-label'?: string
  onChange(model: string | undefined, effort: string | undefined): void
}

export function ModelPicker({ model, effort, placeholder, noEffort, onChange, ...rest }: ModelPickerProps): ReactNode {
  const models = useModels()
  const effortsOf = (id?: string) => models.find((option) => option.value === id)?.reasoning?.efforts ?? []
  const efforts = effortsOf(model).map(({ id, name }) => ({ value: id, label: name }))
  return (
    <div className="tw-row tw-grow">
      <Select
        {...rest}
        value={model ?? ''}
        options={[{ value: '', label: placeholder ?? t('default') }, ...models]}
        onChange={(next) => onChange(next || undefined, effortsOf(next).find(({ id }) => id === effort)?.id)}
      />
      {!noEffort && (efforts.length > 0 || effort) && (
        <Select
          aria-label={t('effort')}
          disabled={rest.disabled}
          style={{ flex: '0 0 42%' }}
          value={effort ?? ''}
          options={[{ value: '', label: t('defaultEffort') }, ...efforts]}
          onChange={(next) => onChange(model, next || undefined)}
        />
      )}
    </div>
  )
}
