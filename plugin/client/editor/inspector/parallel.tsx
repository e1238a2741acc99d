// The controls of the steps that do several things at once.
import { type Lane, limits } from '../../../protocol.generated.ts'
import { Input, ListEditor, ModelPicker, NumberInput, phrases, Select, Switch } from '../../shared/index.ts'
import { TemplateInput } from '../code/template-input.tsx'
import { asList, asNumber, asText, optionsOf, whole } from './controls.tsx'
import type { Control } from './fields.tsx'
import { useSwitching } from './switching.ts'

const t = phrases({
  apart: ['Give each lane its own name, model or task', '为每一路单独设置名称、模型或任务'],
  label: ['Lane name', '名称'],
  model: ['Lane model', '该路的模型'],
  text: ['Its own task, in place of the shared one', '该路自己的任务，取代共用任务'],
  textFile: ['File with its task', '该路任务所在的文件'],
  add: ['Add lane', '添加一路'],
  needed: ['How many must succeed', '需要成功的数量'],
})

export const lanes: Control = {
  View({ value, onChange }) {
    const switchTo = useSwitching<unknown>()
    const setApart = (apart: boolean) => {
      const earlier = asList<Lane>(switchTo(String(!apart), value, String(apart)))
      if (!apart) return onChange(asList(value).length)
      onChange(Array.from({ length: whole(asNumber(value) ?? 1, limits.lanes) }, (_, index) => earlier[index] ?? {}))
    }
    return (
      <>
        {Array.isArray(value) ? (
          <ListEditor<Lane> value={value} blank={{}} addLabel={t('add')} onChange={onChange}>
            {(lane, change) => (
              <div className="tw-rows tw-nest tw-entry-value">
                <Input
                  aria-label={t('label')}
                  placeholder={t('label')}
                  value={lane.label ?? ''}
                  onChange={(label) => change({ ...lane, label })}
                />
                <ModelPicker
                  aria-label={t('model')}
                  model={lane.model}
                  effort={lane.effort}
                  onChange={(model, effort) => change({ ...lane, model, effort })}
                />
                {lane.text_file === undefined ? (
                  <TemplateInput
                    syntax="prompt"
                    aria-label={t('text')}
                    placeholder={t('text')}
                    value={lane.text ?? ''}
                    onChange={(text) => change({ ...lane, text: text || undefined })}
                  />
                ) : (
                  <Input
                    mono
                    aria-label={t('textFile')}
                    value={lane.text_file}
                    onChange={(path) => change({ ...lane, text_file: path || undefined })}
                  />
                )}
              </div>
            )}
          </ListEditor>
        ) : (
          <NumberInput
            min={1}
            step={1}
            placeholder="1"
            value={asNumber(value)}
            onChange={(next) => onChange(next && whole(next))}
          />
        )}
        <Switch label={t('apart')} checked={Array.isArray(value)} onChange={setApart} />
      </>
    )
  },
}

export const collect: Control = {
  View({ value, onChange }) {
    const options = optionsOf({
      all: ['All succeed', '全部成功'],
      settled: ['All end, and one succeeds', '全部结束，且至少一个成功'],
      first: ['The first succeeds', '任意一个先成功'],
      count: ['A number succeed', '指定数量成功'],
    })
    const counted = typeof value === 'number'
    const current = counted ? 'count' : asText(value) || 'all'
    const switchTo = useSwitching<unknown>()
    return (
      <div className="tw-row">
        <Select
          value={current}
          options={options}
          onChange={(next) => onChange(switchTo(current, value, next) ?? (next === 'count' ? 2 : next))}
        />
        {counted && (
          <NumberInput
            aria-label={t('needed')}
            style={{ width: 80 }}
            min={1}
            step={1}
            value={value}
            onChange={(next) => onChange(whole(next ?? 1))}
          />
        )}
      </div>
    )
  },
}
