import atexit
import shutil
from collections.abc import Collection
from pathlib import Path
from tempfile import mkdtemp

from aws_cdk import Annotations, Stage
from aws_cdk import aws_lambda as lambda_
from constructs import Construct

from stepgraph.errors import ConfigurationError
from stepgraph.loading.project import Project
from stepgraph_infra.aws.bundling.libraries import build_libraries
from stepgraph_infra.aws.bundling.requirements import requirements_for
from stepgraph_infra.aws.bundling.size import check_size
from stepgraph_infra.aws.bundling.sources import write_code, write_runtime
from stepgraph_infra.aws.bundling.target import Target

_CACHE = Path(".build", "layers")


class Code(Construct):
    """What every function runs. The libraries are a layer apart, so a change of code uploads little."""

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        project: Project,
        target: Target,
        extras: Collection[str],
        libraries: Path | None,
    ) -> None:
        super().__init__(scope, id)
        self.runtime = lambda_.Runtime(f"python{target.python}", lambda_.RuntimeFamily.PYTHON)
        self.architecture = (
            lambda_.Architecture.ARM_64 if target.architecture == "arm64" else lambda_.Architecture.X86_64
        )
        if target.python == "3.11":
            Annotations.of(self).add_warning_v2(
                "stepgraph:python", "Lambda's Python 3.11 has too old a glibc. Use it only on an emulator."
            )
        libraries = libraries or build_libraries(requirements_for(project, extras), target, _CACHE.resolve())
        if not (libraries / "python").is_dir():
            raise ConfigurationError(f"{libraries} must hold the libraries in a folder named python.")
        target.check_wheels(libraries / "python")

        scratch = Path(mkdtemp(prefix="stepgraph-code-"))
        atexit.register(shutil.rmtree, scratch)
        runtime, code, stage = scratch / "runtime", scratch / "code", Stage.of(self)
        write_runtime(runtime)
        cdk_output = Path(stage.asset_outdir if stage else "cdk.out")
        self.config_path = write_code(project, code, cdk_output, libraries)
        check_size(libraries / "python", runtime / "python", code)
        self.layers = [self._layer("Libraries", libraries), self._layer("Runtime", runtime)]
        self.functions = lambda_.Code.from_asset(str(code))

    def _layer(self, id: str, folder: Path) -> lambda_.LayerVersion:
        return lambda_.LayerVersion(
            self,
            id,
            code=lambda_.Code.from_asset(str(folder)),
            compatible_architectures=[self.architecture],
        )
