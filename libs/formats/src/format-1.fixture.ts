/** What version 0.1.0 sent for these files, each read at /data/region=eu/NAME with the key /pk. */
export const FORMAT_1 = [
  {
    title: 'folders below the source, typed one by one',
    name: 'day=1/zip=00731/rate=1.50/a.jsonl',
    text: '{"id":"a","pk":1}',
    mapping: {},
    documents: ['{"id":"a","pk":1,"day":1,"zip":731,"rate":1.50}'],
  },
  {
    title: 'a wrapper as one document',
    name: 'a.json',
    text: '{"value":[{"id":"a","pk":1},{"id":"b","pk":1}]}',
    mapping: { generateId: true, generatePk: true },
    documents: [
      '{"value":[{"id":"a","pk":1},{"id":"b","pk":1}],"id":"94732241-8fef-8407-a365-32d3a8d4692b","pk":"a8b81f72-93f6-886c-af40-fefa50f03a5e"}',
    ],
  },
  {
    title: 'numbers that the service rounds, and the key -0',
    name: 'a.jsonl',
    text: '{"id":"a","pk":-0.0,"n":12345678901234567890123}',
    mapping: {},
    documents: ['{"id":"a","pk":-0.0,"n":12345678901234567890123}'],
  },
  {
    title: 'generated ids in JSON Lines',
    name: 'a.jsonl',
    text: '{"pk":1}\n {"pk":1,"n":"7"}\n',
    mapping: { generateId: true, types: [['n', 'number']] },
    documents: [
      '{"pk":1,"id":"87ee7b03-c21e-83ee-9f64-f185c466b539"}',
      '{"pk":1,"n":7,"id":"b3f4ce14-9567-8c26-b54b-4f37907b2776"}',
    ],
  },
  {
    title: 'generated ids in an array',
    name: 'a.json',
    text: '[{"pk":1},\n {"pk":1}]',
    mapping: { generateId: true },
    documents: [
      '{"pk":1,"id":"27f57b08-d707-8c15-b22c-f555a367a57e"}',
      '{"pk":1,"id":"3b2efed5-2a0d-817d-ab72-1d996312a3f3"}',
    ],
  },
  {
    title: 'generated ids in indented JSON',
    name: 'a.json',
    text: '{\n "pk": 1\n}\n{\n "pk": 2\n}',
    mapping: { generateId: true, rename: [['pk', 'k']], pkField: ['k'] },
    documents: [
      '{"k":1,"id":"e4b573bb-6c64-88e6-973a-ad657cc1d3e1","pk":1}',
      '{"k":2,"id":"3f7ee2ab-086f-8ad0-80be-748b62b832b3","pk":2}',
    ],
  },
  {
    title: 'generated ids in CSV',
    name: 'a.csv',
    text: 'pk,price\nx,1.50\n',
    mapping: { generateId: true },
    documents: ['{"pk":"x","price":"1.50","id":"67adc432-3e35-8715-975c-b74ccc7c0872"}'],
  },
  {
    title: 'generated ids in typed CSV',
    name: 'a.csv',
    text: 'pk,price\nx,1.50\n',
    mapping: { generateId: true, types: [['price', 'number']] },
    documents: ['{"pk":"x","price":1.50,"id":"999d88d4-85f5-878c-b458-7355aeb4f585"}'],
  },
  {
    title: 'generated ids in CSV whose key is spelt otherwise',
    name: 'a.csv',
    text: 'PK,Price\nx,1.50\n',
    mapping: { generateId: true, drop: ['price'] },
    documents: ['{"pk":"x","id":"67adc432-3e35-8715-975c-b74ccc7c0872"}'],
  },
];
