"""Added by Paddle Wizard. Switches off the one pass of Paddle's inference that needs a processor with AVX-512."""

import sys


class AfterPaddleInference:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name != "paddle.inference":
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), mend(module))
        return spec


def mend(inference):
    create = inference.create_predictor

    def create_predictor(config):
        config.delete_pass("self_attention_fuse_pass")
        return create(config)

    inference.create_predictor = create_predictor


sys.meta_path.insert(0, AfterPaddleInference)
