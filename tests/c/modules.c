#include "modules.h"

enum { F32 = 11, ENTRY_ID = 100, SUM_ID = 200 };

static Wire scalar(void) { return int_field(2, F32); }
static Wire matrix_of(int rows, int columns) { return MESSAGE(scalar(), int_field(3, rows), int_field(3, columns)); }
static Wire matrix(void) { return matrix_of(ROWS, COLUMNS); }
static Wire operand(int id) { return int_field(36, id); }

static Wire instruction(int id, const char* opcode, Wire shape, Wire details) {
  char name[64];
  sprintf(name, "%s.%d", opcode, id);
  return NESTED(2, text_field(1, name), text_field(2, opcode), bytes_field(3, shape), int_field(35, id), details);
}

static Wire parameter(int id, int number, Wire shape) {
  return instruction(id, "parameter", shape, int_field(9, number));
}

static Wire computation(int id, const char* name, int root, Wire instructions) {
  return NESTED(3, text_field(1, name), instructions, int_field(5, id), int_field(6, root));
}

// The parameters have the ids from 1 on. `before` has the module's other fields.
static Wire module(Wire before, int parameters, int root, Wire instructions) {
  Wire signature = bytes_field(2, matrix()), declared = {0};
  for (int i = 0; i < parameters; i++) {
    signature = MESSAGE(signature, bytes_field(1, matrix()));
    declared = MESSAGE(declared, parameter(i + 1, i, matrix()));
  }
  Wire entry = computation(ENTRY_ID, "main", root, MESSAGE(declared, instructions));
  return MESSAGE(text_field(1, "test"), before, entry, bytes_field(4, signature), int_field(6, ENTRY_ID));
}

Wire binary_module(const char* opcode, Aliasing aliasing) {
  Wire alias = aliasing ? NESTED(8, NESTED(1, int_field(4, aliasing))) : (Wire){0};
  return module(alias, 2, 3, instruction(3, opcode, matrix(), MESSAGE(operand(1), operand(2))));
}

Wire all_reduce_module(void) {
  Wire add = instruction(13, "add", scalar(), MESSAGE(operand(11), operand(12)));
  Wire sum = computation(SUM_ID, "sum", 13, MESSAGE(parameter(11, 0, scalar()), parameter(12, 1, scalar()), add));
  return module(sum, 1, 2, instruction(2, "all-reduce", matrix(), MESSAGE(operand(1), int_field(38, SUM_ID))));
}

Wire identity_module(void) { return module((Wire){0}, 1, 1, (Wire){0}); }

static Wire contracting(int left, int right) { return NESTED(30, int_field(1, left), int_field(2, right)); }

Wire two_dots_module(void) {
  Wire gram = instruction(2, "dot", matrix_of(ROWS, ROWS), MESSAGE(operand(1), operand(1), contracting(1, 1)));
  return module((Wire){0}, 1, 3,
                MESSAGE(gram, instruction(3, "dot", matrix(), MESSAGE(operand(2), operand(1), contracting(1, 0)))));
}

TF_LocalService* new_service(int devices) {
  TF_LocalServiceOptions* options = TF_NewLocalServiceOptions();
  TF_LocalServiceOptionsSetDeviceCount(options, devices);
  TF_LocalServiceOptionsSetNumberOfReplicas(options, devices);
  TF_LocalService* service = MUST(TF_NewLocalService(options, STATUS));
  TF_DeleteLocalServiceOptions(options);
  return service;
}

TF_XlaShape* matrix_shape(Layout layout) {
  return MUST(TF_NewXlaArrayShape(TF_FLOAT, (int64_t[]){ROWS, COLUMNS},
                                  layout == COLUMN_MAJOR ? (int64_t[]){0, 1} : NULL, 2, STATUS));
}

TF_XlaBuildOptions* for_replicas(int count) {
  TF_XlaBuildOptions* options = TF_NewXlaBuildOptions();
  TF_XlaBuildOptionsSetNumReplicas(options, count);
  return options;
}

TF_XlaExecutable* compile(TF_LocalService* service, Wire module, const TF_XlaBuildOptions* options) {
  TF_XlaExecutable* executable;
  EXPECT_INT(MUST(TF_LocalServiceCompileExecutables(service, module.data, module.size, NULL, -1, options, &executable,
                                                    1, STATUS)),
             1);
  return executable;
}

TF_ShapedBuffer* upload(TF_LocalService* service, int device, TF_Tensor* tensor) {
  TF_ShapedBuffer* buffer = MUST(TF_NewShapedBufferFromTensor(service, device, tensor, NULL, STATUS));
  TF_DeleteTensor(tensor);
  return buffer;
}

const void* data_of(TF_ShapedBuffer* buffer) { return MUST(TF_ShapedBufferData(buffer, STATUS)); }

TF_XlaMemoryStats stats_of(TF_LocalService* service, int device) {
  TF_XlaMemoryStats stats = {.struct_size = sizeof stats};
  OK(TF_LocalServiceGetMemoryStats(service, device, &stats, STATUS));
  return stats;
}
