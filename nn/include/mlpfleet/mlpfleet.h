/* The C99 interface. It mirrors the C++ one, whose headers give each field's meaning in full.
 *
 * A call that fails returns a status other than MLPF_OK, and leaves a message for
 * mlpf_last_error(). Calls on different objects are thread-safe, and a backend may be shared.
 * Start each struct from an initialiser or an mlpf_default call: a field left 0 asks for nothing.
 * Objects may be destroyed in any order, and destroying NULL does nothing. */

#ifndef MLPFLEET_MLPFLEET_H
#define MLPFLEET_MLPFLEET_H

#include <stddef.h>
#include <stdint.h>

#include "mlpfleet/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum mlpf_status {
  MLPF_OK = 0,
  MLPF_INVALID_INPUT = 1, /* The arguments, the data or a file's contents are at fault. */
  MLPF_OUT_OF_MEMORY = 2,
  MLPF_DIVERGED = 3, /* By the rule in failure.hpp. Other jobs have their results. */
  MLPF_FAILURE = 4
} mlpf_status;

/* The message of this thread's latest failure. Never NULL. */
MLPFLEET_API const char* mlpf_last_error(void);
MLPFLEET_API const char* mlpf_version(void);

/* ---- Backends ---- */

typedef struct mlpf_backend mlpf_backend;

/* `name` is "auto", "avx2", "cuda", ... With 0 `threads`, it takes every core that it may use. */
MLPFLEET_API mlpf_status mlpf_backend_create(const char* name, int threads, mlpf_backend** backend);
MLPFLEET_API mlpf_status mlpf_backend_name(const mlpf_backend* backend, const char** name);
MLPFLEET_API void mlpf_backend_destroy(mlpf_backend* backend);

/* ---- Single kernels. On a GPU the buffers are the device's, and `stream` is a cudaStream_t. ----
 */

/* Row-major, with rows `stride` floats apart. Activations are [units][samples]. */
typedef struct mlpf_matrix {
  float* data;
  int rows, columns;
  ptrdiff_t stride;
} mlpf_matrix;

typedef struct mlpf_const_matrix {
  const float* data;
  int rows, columns;
  ptrdiff_t stride;
} mlpf_const_matrix;

/* w -= step_size * m / (sqrt(v) + epsilon), where l1 * sign(w) + l2 * w joins the gradient. A
 * `step_size` of 0 is refused. */
typedef struct mlpf_adam_step {
  float step_size, beta1, beta2, epsilon, l1, l2;
} mlpf_adam_step;

MLPFLEET_API mlpf_status mlpf_dense_forward(const mlpf_backend* backend, mlpf_const_matrix weights,
                                            const float* bias, mlpf_const_matrix inputs,
                                            mlpf_matrix outputs, int relu, void* stream);
/* A gradient whose place is NULL is not computed. */
MLPFLEET_API mlpf_status mlpf_dense_backward(const mlpf_backend* backend, mlpf_const_matrix weights,
                                             mlpf_const_matrix inputs,
                                             mlpf_const_matrix output_gradient,
                                             mlpf_matrix weight_gradient, float* bias_gradient,
                                             mlpf_matrix input_gradient, int relu_inputs,
                                             void* stream);
/* Give either `labels` or `targets`. */
MLPFLEET_API mlpf_status mlpf_softmax_cross_entropy(const mlpf_backend* backend,
                                                    mlpf_const_matrix logits, const int32_t* labels,
                                                    mlpf_const_matrix targets, float* losses,
                                                    mlpf_matrix gradient, void* stream);
MLPFLEET_API mlpf_status mlpf_adam_update(const mlpf_backend* backend, size_t size, float* weights,
                                          const float* gradient, float* first_moment,
                                          float* second_moment, mlpf_adam_step step, void* stream);

/* ---- Networks, settings and data: plain structs over the caller's memory ---- */

enum { MLPF_CROSS_ENTROPY = 0, MLPF_SQUARED = 1, MLPF_HUBER = 2, MLPF_QUANTILE = 3 };
enum { MLPF_INIT_HE = 0, MLPF_INIT_PYTORCH = 1, MLPF_INIT_QUIET = 2 };
enum { MLPF_ADAM = 0, MLPF_SGD = 1 };
enum { MLPF_CONSTANT = 0, MLPF_COSINE = 1 };
enum { MLPF_KEEP_LOWEST_LOSS = 0, MLPF_KEEP_LAST_GAIN = 1, MLPF_KEEP_LAST_EPOCH = 2 };
enum { MLPF_NOT_RUN = 0, MLPF_STOP_NO_GAIN = 1, MLPF_STOP_MAX_EPOCHS = 2, MLPF_STOP_DIVERGED = 3 };

typedef struct mlpf_network {
  const int* widths; /* The inputs, each hidden layer, the outputs. */
  int width_count;
  int loss;
  float* parameters; /* Layer by layer: the weights as [out][in], then the biases. */
  size_t parameter_count;
  float output_bound; /* A regression's outputs are clamped to it. 0 is no bound. */
  float huber_delta;  /* For MLPF_HUBER. 0 takes 1. */
  /* For MLPF_QUANTILE: rising levels. Each response has an output for each. */
  const float* quantiles;
  int quantile_count;
} mlpf_network;

/* What `parameter_count` must be, given the widths. */
MLPFLEET_API mlpf_status mlpf_count_parameters(const int* widths, int width_count, size_t* count);
/* Fills the network's parameters. A seed gives the same bits on every machine. */
MLPFLEET_API mlpf_status mlpf_initialise(const mlpf_network* network, uint64_t seed);
/* The same by another rule than MLPF_INIT_HE. */
MLPFLEET_API mlpf_status mlpf_initialise_as(const mlpf_network* network, uint64_t seed,
                                            int initialisation);

/* The rows of the table in settings.hpp, in their order, each as a float or an int. */
typedef struct mlpf_settings {
  float learning_rate, l1;
  int l1_on_biases;
  float parameter_bound;
  int optimizer, schedule;
  float beta1, beta2, epsilon;
  int batch_size, reshuffle;
  int max_epochs, patience;
  float min_gain;
  int monitor_penalty, keep;
  float l2;
} mlpf_settings;

/* The thesis's. */
MLPFLEET_API mlpf_settings mlpf_default_settings(void);

/* Give either `labels` or `targets`. */
typedef struct mlpf_data {
  size_t rows;
  int columns;           /* Of the inputs. */
  int outputs;           /* The number of classes, or of responses. */
  const float* inputs;   /* [rows][columns] */
  const int32_t* labels; /* [rows], classes counted from 0 */
  const float* targets;  /* [rows][outputs]: probabilities, or responses */
  const float* weights;  /* [rows], or NULL for equal ones */
} mlpf_data;

/* ---- One batch at a time ---- */

typedef struct mlpf_trainer mlpf_trainer;

/* Copies the network. */
MLPFLEET_API mlpf_status mlpf_trainer_create(const mlpf_backend* backend,
                                             const mlpf_network* network,
                                             const mlpf_settings* settings, mlpf_trainer** trainer);
/* One update. `loss` receives the batch's mean loss before it, and may be NULL. */
MLPFLEET_API mlpf_status mlpf_trainer_step(mlpf_trainer* trainer, const mlpf_data* batch,
                                           float* loss);

/* The caller's own loss. Arrays have a row per sample. On a GPU each may be the device's, and
 * `stream` is then a cudaStream_t; otherwise pass NULL. */
MLPFLEET_API mlpf_status mlpf_trainer_forward(mlpf_trainer* trainer, size_t rows,
                                              const float* inputs, int input_columns,
                                              float* outputs, int output_columns, void* stream);
/* Takes the gradient at those outputs. `input_gradient` may be NULL. Unless `with_parameters` is 0,
 * the parameters' gradient is added to what waits for mlpf_trainer_apply. */
MLPFLEET_API mlpf_status mlpf_trainer_backward(mlpf_trainer* trainer, size_t rows,
                                               const float* output_gradient, int output_columns,
                                               float* input_gradient, int input_columns,
                                               int with_parameters, void* stream);
MLPFLEET_API mlpf_status mlpf_trainer_apply(mlpf_trainer* trainer);

/* Probabilities or responses, by the current parameters, for any number of rows. */
MLPFLEET_API mlpf_status mlpf_trainer_predict(mlpf_trainer* trainer, size_t rows,
                                              const float* inputs, int input_columns,
                                              float* outputs, int output_columns);

MLPFLEET_API mlpf_status mlpf_trainer_learning_rate(const mlpf_trainer* trainer,
                                                    float* learning_rate);
MLPFLEET_API mlpf_status mlpf_trainer_set_learning_rate(mlpf_trainer* trainer, float learning_rate);
MLPFLEET_API mlpf_status mlpf_trainer_parameters(mlpf_trainer* trainer, size_t parameter_count,
                                                 float* parameters);
MLPFLEET_API mlpf_status mlpf_trainer_set_parameters(mlpf_trainer* trainer, size_t parameter_count,
                                                     const float* parameters);

/* Copies out the parts that are not NULL. Each array holds `parameter_count` floats. */
MLPFLEET_API mlpf_status mlpf_trainer_state(mlpf_trainer* trainer, size_t parameter_count,
                                            float* parameters, float* first_moment,
                                            float* second_moment, int64_t* steps);
/* The gradient that waits for mlpf_trainer_apply, or zeros. */
MLPFLEET_API mlpf_status mlpf_trainer_gradient(mlpf_trainer* trainer, size_t parameter_count,
                                               float* gradient);
/* With the learning rate, this resumes to the bit. `gradient` may be NULL if none waits. */
MLPFLEET_API mlpf_status mlpf_trainer_set_state(mlpf_trainer* trainer, size_t parameter_count,
                                                const float* parameters, const float* first_moment,
                                                const float* second_moment, int64_t steps,
                                                const float* gradient);
MLPFLEET_API void mlpf_trainer_destroy(mlpf_trainer* trainer);

/* ---- Whole trainings, one or thousands ---- */

typedef struct mlpf_summary {
  int stop_reason, epochs, kept_epoch;
  float training_loss, validation_loss; /* Of the kept weights, without the penalty. */
  int cut_short; /* Whether the cap on epochs came before it had converged. */
  int collapsed; /* Whether the network gives every row the same outputs. */
} mlpf_summary;

typedef struct mlpf_job {
  mlpf_network network; /* Its parameters are replaced by the kept ones, unless it diverges. */
  mlpf_data training;
  mlpf_data validation; /* With 0 rows, the training loss is monitored. */
  mlpf_settings settings;
  uint64_t seed;        /* Of the batch order. */
  mlpf_summary summary; /* Out. */
} mlpf_job;

/* Trains on the data exactly as it is given. */
MLPFLEET_API mlpf_status mlpf_fit(const mlpf_backend* backend, mlpf_job* jobs, size_t count);

typedef struct mlpf_model mlpf_model;

/* The values of `mlpf_column.use`. A column that identifies the rows is left out only by the first.
 */
enum { MLPF_COLUMN_AUTOMATIC, MLPF_COLUMN_KEPT, MLPF_COLUMN_CATEGORIES };

/* Describes a column of inputs, in which NaN is then a missing value. */
typedef struct mlpf_column {
  const char* name; /* Name all columns, or none. */
  /* For a column of text, whose values are places in this list. */
  const char* const* texts;
  size_t text_count;
  int use;
} mlpf_column;

typedef struct mlpf_task {
  mlpf_data data;
  int loss;
  const int* hidden; /* The widths of the hidden layers. */
  int hidden_count;
  mlpf_settings settings; /* A `batch_size` of 0 and an `l1` of -1 follow from the rows. */
  int standardise;
  double validation_fraction;
  uint64_t seed;
  mlpf_model* model;    /* Out: the caller's to destroy, or NULL if there is none. */
  mlpf_summary summary; /* Out. */
  int initialisation;
  float huber_delta; /* For MLPF_HUBER, in the responses' units. 0 follows from their spread. */
  const float* quantiles; /* For MLPF_QUANTILE. None gives the median. */
  int quantile_count;
  const double* class_weights; /* [data.outputs], or NULL: factors on the rows' weights. */
  int balance_classes;         /* In place of those, gives every class the same total weight. */
  mlpf_data validation;        /* If it has rows, these choose the epoch, and none is held out. */
  /* [data.columns] or NULL, for the validation rows too. With these, a row is left out if its label
   * is -1, or one of its targets is NaN. */
  const mlpf_column* columns;
  int max_categories;      /* Of each column. 0 takes the default. */
  int ensemble;            /* Start from `mlpf_default_ensemble_task`. */
  double validation_score; /* Out: the accuracy or R² on the rows held out, or NaN. */
} mlpf_task;

/* A classification with the defaults for tabular data. It lacks only its `data`. */
MLPFLEET_API mlpf_task mlpf_default_task(void);
MLPFLEET_API mlpf_task mlpf_default_ensemble_task(void);
/* Trains on data in its own units: it standardises, holds rows out and stops early. */
MLPFLEET_API mlpf_status mlpf_train(const mlpf_backend* backend, mlpf_task* tasks, size_t count);

/* ---- Models: a network with its scaling and names ---- */

/* The pointers last as long as the model. Those to names, means and scales are NULL where it has
 * none. */
typedef struct mlpf_model_info {
  const int* widths;
  int width_count;
  int loss;
  const float* parameters;
  size_t parameter_count;
  int inputs, outputs; /* The columns of `mlpf_predict`. */
  const char* const* input_names;
  const char* const* output_names;
  const double *input_mean, *input_scale, *output_mean, *output_scale;
  float output_bound; /* 0 is no bound. */
  const float* quantiles;
  int quantile_count;
  int scaled_inputs; /* The length of `input_mean`. Categories and gaps make it exceed `inputs`. */
  int members;       /* Above 1 for an ensemble, whose first network `parameters` holds. */
} mlpf_model_info;

/* Copies the network, and leaves it unscaled. */
MLPFLEET_API mlpf_status mlpf_model_create(const mlpf_network* network, mlpf_model** model);
MLPFLEET_API mlpf_status mlpf_model_describe(const mlpf_model* model, mlpf_model_info* info);
/* Copies the names. A count of 0 removes them. Classes that were numbers stay numbers, unless their
 * new names are words. */
MLPFLEET_API mlpf_status mlpf_model_set_names(mlpf_model* model, const char* const* inputs,
                                              int input_count, const char* const* outputs,
                                              int output_count);
MLPFLEET_API void mlpf_model_destroy(mlpf_model* model);

/* Safetensors files. These three are in the library mlpfleet_model_files. */
MLPFLEET_API mlpf_status mlpf_model_save(const mlpf_model* model, const char* path);
MLPFLEET_API mlpf_status mlpf_model_load(const char* path, mlpf_model** model);
/* For a file from elsewhere, which does not say what it predicts. */
MLPFLEET_API mlpf_status mlpf_model_load_as(const char* path, int is_classifier,
                                            mlpf_model** model);

typedef struct mlpf_predictor mlpf_predictor;

/* Lays a copy of the model out for the backend. */
MLPFLEET_API mlpf_status mlpf_predictor_create(const mlpf_backend* backend, const mlpf_model* model,
                                               mlpf_predictor** predictor);
/* From [rows][input_columns] to [rows][output_columns]: class probabilities, or responses. */
MLPFLEET_API mlpf_status mlpf_predict(mlpf_predictor* predictor, size_t rows, const float* inputs,
                                      int input_columns, float* outputs, int output_columns);
/* The same for described columns. If they and the model's are named, they are found by name. */
MLPFLEET_API mlpf_status mlpf_predict_columns(mlpf_predictor* predictor, size_t rows,
                                              const float* inputs, const mlpf_column* columns,
                                              int input_columns, float* outputs,
                                              int output_columns);
MLPFLEET_API void mlpf_predictor_destroy(mlpf_predictor* predictor);

#ifdef __cplusplus
}
#endif

#endif
