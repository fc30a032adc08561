// The compilation cache, and the ops and functions that run its programs on variables.
#include "graphs.h"
#include "modules.h"

static TFE_TensorHandle* placed_variable(TFE_Context* ctx, const char* device, TF_DataType dtype, TF_Tensor* value) {
  static atomic_int count;
  char name[16];
  TFE_Op* op = new_op(ctx, "VarHandleOp", NULL, 0);
  TFE_OpSetAttrType(op, "dtype", dtype);
  TFE_OpSetAttrString(op, "shared_name", name, sprintf(name, "v%d", count++));
  OK(TFE_OpSetAttrShape(op, "shape", NULL, -1, STATUS));
  OK(TFE_OpSetDevice(op, device, STATUS));
  TFE_TensorHandle* variable = run_op(op);
  if (value) CALL(ctx, "AssignVariableOp", variable, new_handle(value));
  return variable;
}

static TFE_TensorHandle* read_variable(TFE_Context* ctx, TFE_TensorHandle* variable) {
  TFE_Op* op = NEW_OP(ctx, "ReadVariableOp", variable);
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  return run_op(op);
}

static const void* address_of(TFE_Context* ctx, TFE_TensorHandle* variable) {
  TFE_TensorHandle* value = read_variable(ctx, variable);
  TF_ShapedBuffer* shared = MUST(TF_NewShapedBufferFromTensorHandle(new_service(1), 0, value, STATUS));
  const void* address = MUST(TF_ShapedBufferData(shared, STATUS));
  TF_DeleteShapedBuffer(shared);
  TFE_DeleteTensorHandle(value);
  return address;
}

static TF_Tensor* default_key(void) { return new_strings(ARRAY(const char*, "", "", "")); }
static TFE_TensorHandle* handle_of(TF_Tensor* key) { return MUST(TFE_NewTensorHandle(key, STATUS)); }
static const char* part_of(TF_Tensor* key, int i) {
  return TF_StringGetDataPointer((TF_TString*)TF_TensorData(key) + i);
}

static TF_XlaExecutable* compile_for(TF_LocalService* service, Wire module, int count, Layout arguments,
                                     Layout result) {
  TF_XlaBuildOptions* options = TF_NewXlaBuildOptions();
  TF_XlaBuildOptionsSetResultLayout(options, matrix_shape(result));
  const TF_XlaShape* layouts[] = {matrix_shape(arguments), matrix_shape(arguments)};
  TF_XlaExecutable* executable;
  OK(TF_LocalServiceCompileExecutables(service, module.data, module.size, layouts, count, options, &executable, 1,
                                       STATUS));
  return executable;
}

// An entry whose main program adds column-major matrices.
static TF_Tensor* insert_add(TF_LocalService* service) {
  return MUST(TF_CompilationCacheInsert(
      service, compile_for(service, binary_module("add", MAY_ALIAS), 2, COLUMN_MAJOR, COLUMN_MAJOR),
      compile_for(service, identity_module(), 1, ROW_MAJOR, COLUMN_MAJOR),
      compile_for(service, identity_module(), 1, COLUMN_MAJOR, ROW_MAJOR), STATUS));
}

static TFE_Op* new_reshard(TFE_Context* ctx, TFE_TensorHandle* variable, TF_Tensor* key, TFE_TensorHandle* state) {
  TFE_Op* op = new_op(ctx, "TPUReshardVariables", NULL, 0);
  OK(TFE_OpAddInputList(op, &variable, 1, STATUS));
  OK(TFE_OpAddInput(op, handle_of(key), STATUS));
  OK(TFE_OpAddInput(op, state, STATUS));
  return op;
}

static TFE_Op* new_execute(TFE_Context* ctx, const char* name, TF_Tensor* key, int results,
                           TFE_TensorHandle** arguments, int count) {
  TFE_Op* op = new_op(ctx, name, NULL, 0);
  OK(TFE_OpAddInputList(op, arguments, count, STATUS));
  OK(TFE_OpAddInput(op, handle_of(key), STATUS));
  TFE_OpSetAttrTypeList(op, "Tresults", (TF_DataType[]){TF_FLOAT}, results);
  return op;
}

// Adds to a variable.
static TFE_Op* new_update(TFE_Context* ctx, TF_Tensor* key, TFE_TensorHandle* variable, TF_Tensor* addend) {
  TFE_Op* op =
      new_execute(ctx, "TPUExecuteAndUpdateVariables", key, 0, ARRAY(TFE_TensorHandle*, variable, new_handle(addend)));
  TFE_OpSetAttrIntList(op, "device_var_reads_indices", SHAPE(0));
  TFE_OpSetAttrIntList(op, "device_var_updates_indices", SHAPE(0));
  return op;
}

static TFE_Context* context_of(TF_LocalService* service, bool async, int cpus) {
  TFE_Context* ctx = new_context(async, cpus);
  OK(TFE_ContextSetLocalService(ctx, service, STATUS));
  return ctx;
}

TEST(a_key_is_three_strings) {
  OK(TF_ReshardCheckIsValidKey(default_key(), STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "3 strings", TF_ReshardCheckIsValidKey(FLOAT_VECTOR(1, 2, 3), STATUS));
  EXPECT(TF_ReshardIsDefaultKey(new_strings(ARRAY(const char*, "", "x", "y"))));
  EXPECT(!TF_ReshardIsDefaultKey(new_strings(ARRAY(const char*, "x", "", ""))));
  EXPECT(!TF_ReshardIsDefaultKey(new_strings(ARRAY(const char*, ""))));
}

TEST(an_entry_stays_until_it_is_released) {
  TF_LocalService* service = new_service(1);
  TF_Tensor *key = insert_add(service), *twin = insert_add(service);
  EXPECT(strcmp(part_of(key, 0), part_of(twin, 0)) && *part_of(key, 2) && !strcmp(part_of(key, 2), part_of(twin, 2)));
  TF_Buffer* base = TF_NewBuffer();
  TF_XlaExecutable* sharding =
      MUST(TF_ReshardGetComputationCacheEntry(service, key, TF_FETCH_TARGET_SHARDING, base, STATUS));
  EXPECT_TEXT(text_of(wire_of(base)), part_of(key, 1));
  OK(TF_CompilationCacheRelease(service, key, STATUS));
  EXPECT_ERROR(TF_NOT_FOUND, part_of(key, 0),
               TF_ReshardGetComputationCacheEntry(service, key, TF_FETCH_TARGET_MAIN, NULL, STATUS));
  EXPECT_ERROR(TF_NOT_FOUND, "no entry", TF_CompilationCacheRelease(new_service(1), twin, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "unsharding takes",
               TF_CompilationCacheInsert(service, sharding, sharding, sharding, STATUS));
  TF_Tensor* bare = MUST(TF_CompilationCacheInsert(service, sharding, NULL, NULL, STATUS));
  EXPECT(!MUST(TF_ReshardGetComputationCacheEntry(service, bare, TF_FETCH_TARGET_UNSHARDING, NULL, STATUS)));
}

TEST(a_format_names_the_modules_however_they_were_loaded) {
  TF_LocalService* service = new_service(1);
  Wire module = identity_module();
  TF_Buffer* stored;
  OK(TF_LocalServiceCompileAotResults(service, module.data, module.size, NULL, -1, NULL, &stored, 1, STATUS));
  TF_XlaExecutable* programs[] = {
      compile(service, module, NULL),
      MUST(TF_LocalServiceLoadAotResult(service, stored->data, stored->length, NULL, STATUS)),
      compile(service, MESSAGE(module, text_field(1, "renamed")), NULL)};
  const char* formats[COUNT_OF(programs)];
  for (int i = 0; i < COUNT_OF(programs); i++)
    formats[i] = part_of(MUST(TF_CompilationCacheInsert(service, programs[i], programs[i], programs[i], STATUS)), 2);
  EXPECT(!strcmp(formats[0], formats[1]) && strcmp(formats[0], formats[2]));
}

TEST(a_resharded_variable_is_updated_in_place) {
  TF_LocalService* service = new_service(1);
  TFE_Context* ctx = new_context(false, 1);
  TF_Tensor* key = insert_add(service);
  TFE_TensorHandle* variable = placed_variable(ctx, CPU(0), TF_FLOAT, MATRIX(1, 2, 3, 4, 5, 6));
  TFE_TensorHandle* state = placed_variable(ctx, CPU(0), TF_STRING, NULL);
  EXPECT_ERROR(TF_FAILED_PRECONDITION, "no local service", try_op(new_reshard(ctx, variable, key, state)));
  OK(TFE_ContextSetLocalService(ctx, service, STATUS));
  EXPECT_ERROR(TF_ALREADY_EXISTS, "", TFE_ContextSetLocalService(ctx, service, STATUS));
  TF_DeleteLocalService(service);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "argument 0", try_op(new_update(ctx, key, variable, MATRIX(0))));
  run_op(new_reshard(ctx, variable, key, state));
  const void* address = address_of(ctx, variable);
  run_op(new_update(ctx, key, variable, MATRIX(0, 10)));
  EXPECT(address_of(ctx, variable) == address);
  TFE_TensorHandle* earlier = read_variable(ctx, variable);
  run_op(new_update(ctx, key, variable, MATRIX(0, 10)));
  EXPECT_HOLDS(earlier, 1, 4, 12, 5, 3, 6);
  run_op(new_reshard(ctx, variable, default_key(), state));
  EXPECT_HOLDS(read_variable(ctx, variable), 1, 22, 3, 4, 5, 6);
  TFE_TensorHandle* x = new_handle(MATRIX(1, 2, 3));
  EXPECT_HOLDS(run_op(new_execute(ctx, "TPUExecute", key, 1, ARRAY(TFE_TensorHandle*, x, x))), 2, 4, 6, 0, 0, 0);
}

TEST(the_steps_see_queued_assignments) {
  TF_LocalService* service = new_service(1);
  TFE_Context* ctx = context_of(service, true, 1);
  TFE_TensorHandle* variable = placed_variable(ctx, CPU(0), TF_FLOAT, MATRIX(1, 2, 3, 4, 5, 6));
  TF_XlaShape* shape = MUST(TF_NewXlaTupleShape(ARRAY(const TF_XlaShape*, matrix_shape(ROW_MAJOR)), STATUS));
  TF_ShapedBuffer* snapshot = MUST(TF_ReshardBuildInputBuffers(ctx, &variable, 1, shape, 0, STATUS));
  CALL(ctx, "AssignAddVariableOp", variable, new_handle(MATRIX(100)));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "dimensions [7]",
               TF_ReshardUpdateOutputVariables(ctx, snapshot, (const int64_t*[]){(int64_t[]){7}}, (int[]){1}, &variable,
                                               1, STATUS));
  EXPECT_HOLDS(read_variable(ctx, variable), 101, 2, 3, 4, 5, 6);
  OK(TF_ReshardUpdateOutputVariables(ctx, snapshot, (const int64_t*[]){(int64_t[]){6}}, (int[]){1}, &variable, 1,
                                     STATUS));
  EXPECT_HOLDS(read_variable(ctx, variable), 1, 2, 3, 4, 5, 6);
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "deleted", TF_ShapedBufferData(snapshot, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "variable 0", TF_ReshardBuildInputBuffers(ctx, &variable, 1, shape, 0, STATUS));
  variable = placed_variable(ctx, CPU(0), TF_FLOAT, NULL);
  EXPECT_ERROR(TF_FAILED_PRECONDITION, "not initialized",
               TF_ReshardBuildInputBuffers(ctx, &variable, 1, shape, 0, STATUS));
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "resource",
               TF_ReshardBuildInputBuffers(ctx, ARRAY(TFE_TensorHandle*, FLOAT_HANDLE(1)), shape, 0, STATUS));
}

typedef struct Replicas {
  TFE_Context* ctx;
  TF_Tensor* key;
} Replicas;

static TFE_Op* new_sum(Replicas* replicas, int replica, TF_Tensor* addend) {
  TFE_Op* op = new_execute(replicas->ctx, "TPUExecute", replicas->key, 1, ARRAY(TFE_TensorHandle*, new_handle(addend)));
  OK(TFE_OpSetDevice(op, replica ? CPU(1) : CPU(0), STATUS));
  return op;
}

static Replicas new_replicas(bool async) {
  TF_LocalService* service = new_service(2);
  TF_XlaExecutable* sum = compile(service, all_reduce_module(), for_replicas(2));
  return (Replicas){context_of(service, async, 2), MUST(TF_CompilationCacheInsert(service, sum, NULL, NULL, STATUS))};
}

static void sum_with_one_mistake(int replica, void* replicas) {
  for (int round = 0; round < 20; round++) {
    if (round % 5 == 2) {
      EXPECT_ERROR(TF_INVALID_ARGUMENT, "argument 0",
                   try_op(new_sum(replicas, replica, replica == round % 2 ? FLOAT_VECTOR(1) : MATRIX(0))));
    } else {
      EXPECT_HOLDS(run_op(new_sum(replicas, replica, MATRIX(round, replica))), 2 * round, 1, 0, 0, 0, 0);
    }
  }
}

TEST(ops_of_replicas_meet_and_share_a_failure) {
  Replicas replicas = new_replicas(false);
  on_threads(2, sum_with_one_mistake, &replicas);
}

TEST(deleting_the_context_ends_a_replica_that_waits) {
  Replicas replicas = new_replicas(true);
  TFE_TensorHandle* lonely = run_op(new_sum(&replicas, 0, MATRIX(1)));
  TFE_DeleteContext(replicas.ctx);
  EXPECT_ERROR(TF_CANCELLED, "", TFE_TensorHandleResolve(lonely, STATUS));
}

static TF_Output add_resource(TF_Graph* graph, const char* name) {
  TF_OperationDescription* description = describe(graph, "Placeholder", name, NULL, 0);
  TF_SetAttrType(description, "dtype", TF_RESOURCE);
  return finish(description);
}

TEST(a_function_updates_both_replicas) {
  Replicas replicas = new_replicas(false);
  TF_Graph* body = TF_NewGraph();
  TF_Output key = add_constant(body, "key", replicas.key);
  TF_Output inputs[] = {add_resource(body, "a"), add_resource(body, "b")};
  const TF_Operation* updates[2];
  TFE_TensorHandle* variables[2];
  for (int replica = 0; replica < 2; replica++) {
    TF_OperationDescription* update =
        describe(body, "TPUExecuteAndUpdateVariables", replica ? "second" : "first", NULL, 0);
    TF_AddInputList(update, inputs + replica, 1);
    TF_AddInput(update, key);
    TF_SetDevice(update, replica ? CPU(1) : CPU(0));
    TF_SetAttrTypeList(update, "Tresults", NULL, 0);
    TF_SetAttrIntList(update, "device_var_reads_indices", SHAPE(0));
    TF_SetAttrIntList(update, "device_var_updates_indices", SHAPE(0));
    updates[replica] = finish(update).oper;
    variables[replica] = placed_variable(replicas.ctx, replica ? CPU(1) : CPU(0), TF_FLOAT, MATRIX(1, replica));
  }
  TF_Function* function = MUST(TF_GraphToFunctionWithControlOutputs(body, "both", 0, -1, NULL, 2, inputs, 0, NULL, NULL,
                                                                    2, updates, NULL, NULL, NULL, STATUS));
  OK(TFE_ContextAddFunction(replicas.ctx, function, STATUS));
  for (int round = 0; round < 4; round++) run_op(new_op(replicas.ctx, "both", variables, 2));
  for (int replica = 0; replica < 2; replica++)
    EXPECT_HOLDS(read_variable(replicas.ctx, variables[replica]), 16, 8, 0, 0, 0, 0);
}
