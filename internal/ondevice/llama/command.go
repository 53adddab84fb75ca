package llama

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"ambit/internal/proc"
)

// tuning lists how the user's variables start that reach the server: those that choose devices and
// threads. Its other LLAMA_ variables could give it tools, a download or a log of prompts.
const tuning = `GGML_ CUDA_ HIP_ HSA_ ROCR_ ROCM_ VK_ ONEAPI_ SYCL_ ZES_ OMP_ DYLD_LIBRARY_PATH=
 LLAMA_ARG_N_GPU_LAYERS= LLAMA_ARG_DEVICE= LLAMA_ARG_MAIN_GPU= LLAMA_ARG_TENSOR_SPLIT= LLAMA_ARG_N_CPU_MOE=
 LLAMA_ARG_THREADS= LLAMA_ARG_FLASH_ATTN= LLAMA_ARG_CACHE_TYPE_K= LLAMA_ARG_CACHE_TYPE_V=`

// command describes a server's process. The key is in its environment, which other users cannot
// read, and so are the settings that older builds lack, since they skip a variable but refuse a flag.
func (r *Runner) command(ctx context.Context, path string, s *server) proc.Cmd {
	env := proc.CleanEnv(r.config.Environ)
	for _, pair := range r.config.Environ {
		if slices.ContainsFunc(strings.Fields(tuning), func(start string) bool { return strings.HasPrefix(pair, start) }) {
			env = proc.SetEnv(env, pair)
		}
	}
	argv := slices.Concat([]string{
		path, "--model", s.load.path, "--ctx-size", strconv.Itoa(s.load.window), "--parallel", "1",
		"--jinja", "--no-webui", "--no-slots", "--offline",
	}, s.address.flags())
	if proc.Getenv(env, "LLAMA_ARG_N_GPU_LAYERS") == "" {
		argv = append(argv, "--gpu-layers", gpuLayers(ctx, path, env))
	}
	// Its store of other conversations' prompts would otherwise grow to 8 GB, whatever the memory.
	cache := fmt.Sprintf("LLAMA_ARG_CACHE_RAM=%d", min(r.config.Memory()/16>>20, 8192))
	return proc.Cmd{Path: path, Argv: argv, Env: proc.SetEnv(env, "LLAMA_API_KEY="+s.key, cache)}
}

// gpuLayers asks for as many layers as fit the GPU or, from a build that cannot work that out, for all. Without a GPU both mean none.
func gpuLayers(ctx context.Context, path string, env []string) string {
	var help bytes.Buffer
	// If this fails so will the server, whose log says why.
	_, _ = proc.Run(ctx, proc.Cmd{Path: path, Argv: []string{path, "--help"}, Dir: filepath.Dir(path), Env: env, Stdout: &help, Timeout: time.Minute})
	if strings.Contains(help.String(), "'auto', or 'all'") {
		return "auto"
	}
	return "999"
}
