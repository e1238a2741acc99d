import { phrases } from '../shared/index.ts'

export const t = phrases({
  attach: ['Attach files', '添加附件'],
  hint: ['Pick, paste or drop files. They go with your answer.', '选择、粘贴或拖入文件，将随回答一起发送。'],
  standIn: ['See the attached files.', '请查看附件。'],
  dropHere: ['Drop to attach', '松开即可添加'],
  files: ['Attached files', '已添加的附件'],
  remove: ['Remove {name}', '移除 {name}'],
  retry: ['Retry {name}', '重试 {name}'],
  uploading: ['Uploading {name}', '正在上传 {name}'],
  more: ['Show {count} more file|Show {count} more files', '显示其余 {count} 个文件'],
  full: ['A card takes at most {limit} files.', '一张卡片最多只能附带 {limit} 个文件。'],
  fewer: ['Show fewer', '收起'],
  file: ['File', '文件'],
  asFile: ['Goes as a file', '将作为文件发送'],
  'text-model': [
    'This model takes no images, so it gets them as files.',
    '当前模型不支持图片，图片将作为文件提供给它。',
  ],
  refused: [
    'Images that DSH cannot read, or that pass its limits, go as files.',
    'DSH 无法读取或超出其限制的图片将作为文件发送。',
  ],
  failed: ['Upload failed', '上传失败'],
  leftOut: ['{name} will not be sent: {reason}', '{name} 不会被发送：{reason}'],
  notSent: ['{name} was not sent.', '{name} 未发送。'],
  holding: [
    'Your answer goes out when this upload ends.|Your answer goes out when these uploads end.',
    '上传完成后将发送你的回答。',
  ],
  sendNow: ['Send without it|Send without them', '不等了，直接发送'],
})
