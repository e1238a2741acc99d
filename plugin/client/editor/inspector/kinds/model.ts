import { shortModel } from '../../../shared/index.ts'
import { model } from '../controls.tsx'
import { joined, type KindSpec, MODEL } from './spec.ts'

export const MODEL_STEP: KindSpec<'model'> = {
  group: 'session',
  hint: ['Switch the model for the turns that follow', '切换后续对话使用的模型'],
  summary: (step) => joined(step.model && shortModel(step.model), step.effort),
  fields: [{ name: 'model', label: MODEL, control: model(['Choose a model…', '请选择模型…']) }],
}
