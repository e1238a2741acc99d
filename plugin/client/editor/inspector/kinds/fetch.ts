import { anyValue, pairs, plain, toggle } from '../controls.tsx'
import { httpMethod, methodOf } from '../method.tsx'
import { either, has, type KindSpec, line, TEXT_ONLY } from './spec.ts'

export const FETCH_STEP: KindSpec<'fetch'> = {
  group: 'data',
  hint: ['Fetch a URL or call an API', '请求网址或调用 API'],
  summary: (step) => step.url && `${methodOf(step)} ${step.url}`,
  fields: [
    { name: 'url', label: ['URL', '网址'], control: line('https://') },
    { name: 'method', label: ['Method', '请求方法'], control: httpMethod },
    {
      name: 'headers',
      label: ['Headers', '请求头'],
      control: pairs(TEXT_ONLY),
      hint: ['{secret.NAME} reads TURNWISE_SECRET_NAME.', '{secret.NAME} 会读取 TURNWISE_SECRET_NAME。'],
    },
    either('body', ['No body', '无请求体'], ['With a body', '带请求体'], {}),
    {
      name: 'body',
      label: ['Body', '请求体'],
      control: anyValue,
      hint: ['Text is sent as it is, anything else as JSON.', '文本原样发送，其他类型按 JSON 发送。'],
      when: has('body'),
    },
    {
      name: 'any_status',
      label: ['Succeed whatever the HTTP status', '无论 HTTP 状态码如何都算成功'],
      control: toggle,
    },
    {
      name: 'save_to',
      label: ['Save the reply to a file', '将响应保存到文件'],
      control: line('{run.dir}/report.pdf'),
      hint: ['For a reply that is not text. The output has its path.', '适用于非文本响应，输出中的 path 即文件路径。'],
      more: true,
    },
    {
      name: 'encoding',
      label: ['Encoding of the reply', '响应的编码'],
      control: plain({ placeholder: 'utf-8' }),
      more: true,
    },
  ],
}
