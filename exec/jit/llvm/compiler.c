// The plug-in: links a region with the library's bitcode, optimises it, and loads the result through ORC.
#include "exec/jit/llvm/translate.h"
#include "exec/jit/plugin/plugin.h"

#include <dlfcn.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

// The semantic functions are optimised already, so these few passes get nearly all that -O2 would, in far less time.
#define INLINING "always-inline,function(sroa,early-cse<memssa>,simplifycfg)"
#define PASSES                                                                                                         \
    "function(instcombine<no-verify-fixpoint>,jump-threading,correlated-propagation,early-cse<memssa>,loop-mssa(licm<" \
    "no-allowspeculation>),dse,adce,simplifycfg)"

typedef struct Bitcode {
    const char *start, *end;
} Bitcode;

extern const Bitcode bitcode[];

struct LlvmCompiler {
    HostLevel level;
    LLVMTargetMachineRef machine;
    LLVMOrcLLJITRef jit;
    unsigned compiled;
};

static bool succeeds(LLVMErrorRef error) {
    if (error) LLVMConsumeError(error);
    return !error;
}

static void initialise_llvm(void) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInitializeNativeAsmParser();
    // Branches on guest data mispredict, and the other two trade host registers, which are scarce, for little.
    const char *options[] = {"hexsim",       "-x86-cmov-converter=false", "-disable-cgp-select2branch",
                             "-disable-lsr", "-disable-post-ra",          "-disable-licm-promotion"};
    LLVMParseCommandLineOptions(sizeof options / sizeof *options, options, "");
}

// The best level takes all that the host has; a lower one, only what it stands for.
static LLVMTargetMachineRef create_machine(const char *triple, HostLevel level) {
    LLVMTargetRef target;
    if (LLVMGetTargetFromTriple(triple, &target, NULL)) return NULL;
    char *name = LLVMGetHostCPUName(), *features = LLVMGetHostCPUFeatures();
    static const char *const standard[HOST_LEVEL_COUNT] = {
        [HOST_BASELINE] = "x86-64", [HOST_AVX2] = "x86-64-v3", [HOST_AVX512BW] = "x86-64-v4"};
    bool lower = standard[level] && strstr(triple, "x86_64");
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(target, triple, lower ? standard[level] : name, lower ? "" : features,
                                LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
    LLVMDisposeMessage(name);
    LLVMDisposeMessage(features);
    return machine;
}

static void destroy(LlvmCompiler *compiler) {
    if (compiler->jit) succeeds(LLVMOrcDisposeLLJIT(compiler->jit));
    if (compiler->machine) LLVMDisposeTargetMachine(compiler->machine);
    free(compiler);
}

static LlvmCompiler *create(HostLevel level) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise_llvm);
    LlvmCompiler *compiler = calloc(1, sizeof *compiler);
    if (!compiler) return NULL;
    compiler->level = level;
    if (succeeds(LLVMOrcCreateLLJIT(&compiler->jit, NULL)))
        compiler->machine = create_machine(LLVMOrcLLJITGetTripleString(compiler->jit), level);
    if (compiler->machine) return compiler;
    destroy(compiler);
    return NULL;
}

// Reads just the functions that the module calls.
static bool link_library(LLVMModuleRef module, const Bitcode *file) {
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(file->start, (size_t)(file->end - file->start), "", false);
    LLVMModuleRef library;
    if (LLVMGetBitcodeModuleInContext2(LLVMGetModuleContext(module), buffer, &library)) return false;
    for (LLVMValueRef function = LLVMGetFirstFunction(library); function; function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage)
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    LLVMSetTarget(module, LLVMGetTarget(library));
    return !LLVMLinkModules2(module, library);
}

// The slow paths and tables that bodies use are part of this plug-in, where ORC would not look.
static void bind_to_plugin(LLVMValueRef symbol) {
    size_t length;
    void *address = LLVMIsDeclaration(symbol) ? dlsym(RTLD_DEFAULT, LLVMGetValueName2(symbol, &length)) : NULL;
    LLVMTypeRef pointer = LLVMTypeOf(symbol), integer = LLVMInt64TypeInContext(LLVMGetTypeContext(pointer));
    if (address)
        LLVMReplaceAllUsesWith(symbol, LLVMConstIntToPtr(LLVMConstInt(integer, (uintptr_t)address, false), pointer));
}

static void bind_helpers(LLVMModuleRef module) {
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        if (!LLVMGetIntrinsicID(function)) bind_to_plugin(function);
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
        bind_to_plugin(global);
}

static void add_text_attribute(LLVMValueRef function, const char *name, const char *value) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(context, name, (unsigned)strlen(name), value, (unsigned)strlen(value)));
}

static LLVMMemoryBufferRef compile_to_object(const LlvmCompiler *compiler, LLVMModuleRef module, const Region *region,
                                             const char *name) {
    LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(compiler->jit));
    LLVMValueRef function = translate_region(module, region, name);
    add_text_attribute(function, "prefer-vector-width", "512");
    const Bitcode *hvx = &bitcode[1 + 2 * compiler->level + (region->vector_bytes == 128)];
    if (!link_library(module, &bitcode[0]) || (region->flags & ROW_HVX && !link_library(module, hvx))) return NULL;
    bind_helpers(module);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    bool optimised = succeeds(LLVMRunPasses(module, INLINING, compiler->machine, options));
    expose_conditions(function);
    optimised &= succeeds(LLVMRunPasses(module, PASSES, compiler->machine, options));
    LLVMDisposePassBuilderOptions(options);
    LLVMMemoryBufferRef object = NULL;
    if (optimised)
        LLVMTargetMachineEmitToMemoryBuffer(compiler->machine, module, LLVMObjectFile, &(char *){NULL}, &object);
    return object;
}

static Handler *compile(LlvmCompiler *compiler, const Region *region) {
    char name[32];
    snprintf(name, sizeof name, "region_%u", compiler->compiled++);
    LLVMContextRef context = LLVMContextCreate(); // a fresh one, since a context only ever grows
    LLVMContextSetDiscardValueNames(context, true);
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext(name, context);
    LLVMMemoryBufferRef object = compile_to_object(compiler, module, region, name);
    LLVMContextDispose(context);
    LLVMOrcExecutorAddress address = 0;
    if (object &&
        succeeds(LLVMOrcLLJITAddObjectFile(compiler->jit, LLVMOrcLLJITGetMainJITDylib(compiler->jit), object)))
        succeeds(LLVMOrcLLJITLookup(compiler->jit, &address, name));
    return (Handler *)address; // NOLINT(performance-no-int-to-ptr)
}

static void free_code(LlvmCompiler *compiler) {
    succeeds(LLVMOrcJITDylibClear(LLVMOrcLLJITGetMainJITDylib(compiler->jit)));
}

__attribute__((visibility("default")))
const Plugin hexsim_jit_plugin = {PLUGIN_FINGERPRINT, create, destroy, compile, free_code};
